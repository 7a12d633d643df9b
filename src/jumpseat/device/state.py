"""A device's persistent state.

It is one file, so a single rename both switches the release and queues the job's report.
"""

from dataclasses import asdict, dataclass, field
from typing import get_origin, get_type_hints

from jumpseat.protocol.events import Consent
from jumpseat.protocol.jobs import to_status_detail
from jumpseat.protocol.stored import Json, StoredFormat, pick_known_fields

CRASH_COUNT_FILE = "starts"  # in a slot: one byte for each start in a row that crashed
STARTED_FILE = "started"  # in a slot: it has started once, so crashes are no longer counted
_REMEMBERED_FAILURES = 64
_CLOCK_SLACK = 24 * 3600


@dataclass(frozen=True)
class Slot:
    """A release as it is stored on the device."""

    version: str
    digest: str  # names its folder
    application: str | None  # names the application's folder; None for the installed one
    order: int  # signed by the fleet, and higher for each later rollout


@dataclass
class DeviceState:
    """The contents of `state.json`: releases, unsent reports, backoff and consent."""

    active: Slot | None = None
    since: float | None = None  # when it became active, if the clock was known
    previous: Slot | None = None
    incoming: Slot | None = None
    incoming_job: str | None = None  # None for a USB stick or a repair
    staged: bool = False  # all of the incoming release is here
    announced: str | None = None  # the digest of the last release that the driver was told of
    repair: str | None = None  # a version whose files were damaged on the device
    failed: dict[str, str] = field(default_factory=dict)  # reasons, by digest
    reports: dict[str, list[str]] = field(default_factory=dict)  # unsent status and reason, by job
    time_floor: float = 0  # the latest time that the device has trusted, in seconds since 1970
    job: str | None = None  # the job that the next four fields belong to
    setbacks: int = 0  # failed attempts
    wasted_bytes: int = 0
    cut_checks: int = 0  # health checks that were interrupted
    not_before: float = 0  # when the backoff ends
    problem: str | None = None
    consent: str = Consent.NONE
    era: int = 0  # numbers the latest wipe
    wiping: bool = False  # the fleet has not heard of that wipe yet
    heard_ms: int = 0  # the fleet's time when it last took events
    # What a later application stored. It is written back, so a rollback loses none of it.
    unknown: Json = field(default_factory=dict)

    def activate(self, slot: Slot, now: float) -> None:
        self.active, self.since = slot, now if self.knows_time(now) else None

    def set_incoming(self, slot: Slot | None, job: str | None = None) -> None:
        self.incoming, self.incoming_job, self.staged = slot, job, False

    def reset_counters_for(self, job: str | None) -> None:
        """Resets the backoff and the failure counts, unless they already belong to `job`."""
        if job is None or job != self.job:
            self.job, self.not_before = job, 0
            self.setbacks = self.wasted_bytes = self.cut_checks = 0

    def remember_failure(self, digest: str, reason: str) -> None:
        self.failed = dict(
            [*self.failed.items(), (digest, to_status_detail(reason))][-_REMEMBERED_FAILURES:]
        )

    def knows_time(self, now: float) -> bool:
        """Whether the clock is plausible: it is less than a day behind the time floor."""
        return now > self.time_floor - _CLOCK_SLACK

    def to_json(self) -> Json:
        content = asdict(self)
        return dict(content.pop("unknown"), **content)


def _parse_state(content: Json) -> DeviceState:
    ours = pick_known_fields(DeviceState, content)
    for name in ("active", "previous", "incoming"):
        if content[name] is not None:
            ours[name] = Slot(**_check_types(Slot, pick_known_fields(Slot, content[name])))
    unknown = {name: content[name] for name in content.keys() - ours.keys()}
    return DeviceState(**_check_types(DeviceState, ours), unknown=unknown)


def _check_types(kind: type, values: Json) -> Json:
    """Raises TypeError for a field of the wrong type, which would otherwise fail at each use."""
    for name, hint in get_type_hints(kind).items():
        allowed = dict if get_origin(hint) is dict else hint
        if isinstance(0.0, allowed):
            allowed |= int
        if name in values and not isinstance(values[name], allowed):
            raise TypeError(name)
    return values


STATE = StoredFormat("jumpseat-device-state", 1, _parse_state)
