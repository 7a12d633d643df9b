"""A rollout's plan, and the rules that assign stages, advance and halt. Nothing here does I/O."""

import hashlib
import math
from dataclasses import dataclass, field, replace
from itertools import pairwise

from jumpseat.errors import JumpseatError

MIN_SAMPLE_SIZE = 20
_MAX_UNSTAGED_DEVICES = 20
_DEFAULT_STAGES, _DEFAULT_SOAK_MINUTES = (5, 25, 100), 60
_MIN_FLAGGED, _MIN_RATIO, _MIN_Z_SCORE = 10, 1.25, 3.5
_FINISHED_SHARE = 0.9  # some cars are parked for months, so no stage waits for all of them


@dataclass(frozen=True)
class RolloutPlan:
    """Which devices a rollout targets, its stages, and its thresholds for halting and advancing."""

    groups: list[str] = field(default_factory=list)  # empty means all
    hardware: list[str] = field(default_factory=list)
    stages: list[float] | None = None  # cumulative percentages
    halt_percent: float = 10
    soak_minutes: float | None = None

    def fill_defaults(self, devices: int) -> "RolloutPlan":
        """Returns the plan for so many devices. Only stages that nobody chose soak by default."""
        is_staged = self.stages is None and devices > _MAX_UNSTAGED_DEVICES
        soak = _DEFAULT_SOAK_MINUTES if is_staged else 0
        return replace(
            self,
            stages=[*_DEFAULT_STAGES] if is_staged else self.stages or [100],
            soak_minutes=soak if self.soak_minutes is None else self.soak_minutes,
        )

    def check(self) -> None:
        stages = [100.0] if self.stages is None else self.stages
        rising = all(a < b for a, b in pairwise([0, *stages]))
        if not (rising and stages[-1:] == [100] and len(stages) <= 20):
            raise JumpseatError("Stages are up to 20 percentages that rise to 100, as in 1,10,100.")
        if not 0 <= self.halt_percent <= 100:
            raise JumpseatError("The failure rate that halts is a percentage from 0 to 100.")
        if not 0 <= (self.soak_minutes or 0) < math.inf:
            raise JumpseatError("The time that a stage soaks is a number of minutes from 0 up.")


def parse_stages(stages: str) -> list[float]:
    try:
        return [float(word) for word in stages.replace("%", "").replace(",", " ").split()]
    except ValueError as error:
        raise JumpseatError(
            f"The list of stages takes percentages, as in 1,10,100, not {stages!r}."
        ) from error


def assign_stages(
    running: dict[str, str | None], version: str, stages: list[float]
) -> dict[str, int]:
    """Returns a stage for each device, given the version that each one runs.

    A hash shuffles the devices, so each version has different canaries. Those that run the version
    already go last, since they would prove nothing.
    """
    names = sorted(
        running,
        key=lambda name: (
            running[name] == version,
            hashlib.sha256(f"{version} {name}".encode()).digest(),
        ),
    )
    ends = [math.ceil(len(names) * percent / 100) for percent in stages]
    return {name: sum(index >= end for end in ends) for index, name in enumerate(names)}


def must_halt(offered: int, succeeded: int, failed: int, halt_percent: float) -> bool:
    """Whether the failure rate is over `halt_percent`.

    While few devices have reported, the denominator includes some that have yet to, and may
    succeed.
    """
    return 100 * failed > halt_percent * max(succeeded + failed, min(offered, MIN_SAMPLE_SIZE))


def is_clearly_worse(answers: int, flagged: int, old_answers: int, old_flagged: int) -> bool:
    """Whether the new release's flagged share is significantly higher, by a two-proportion z-test.

    The test is repeated as events arrive, so its threshold is far stricter than usual.
    """
    if min(answers, old_answers) < MIN_SAMPLE_SIZE or flagged < _MIN_FLAGGED:
        return False
    new, old = flagged / answers, old_flagged / old_answers
    pooled = min((flagged + old_flagged) / (answers + old_answers), 1)
    error = math.sqrt(pooled * (1 - pooled) * (1 / answers + 1 / old_answers))
    return new >= _MIN_RATIO * old and new - old > _MIN_Z_SCORE * error


def may_advance(offered: int, finished: int, minutes_open: float, soak_minutes: float) -> bool:
    return finished >= _FINISHED_SHARE * offered and minutes_open >= soak_minutes
