"""The steps that run the whole guide in a process of its own, on the host and on a rig."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace

from jumpseat.bundle.report import Step
from jumpseat.guide.answer import Answer
from jumpseat.protocol.trial import Outcome, Trial
from jumpseat.studio.evaluation.results import miss
from jumpseat.studio.validation.programs import ProgramError, run
from jumpseat.studio.validation.rig import Rig

_MB = 1_000_000
_VOICELESS = Step("spoken", True, "not tried: the bundle has no voice", {})


def run_trial(trial: Trial, rig: Rig | None = None) -> Outcome:
    python, environment = (rig.python, rig.environment) if rig else ([sys.executable], {})
    output = run(
        f"run the guide on the {'emulated device' if rig else 'host'}",
        [*python, "-P", "-m", "jumpseat.device.trial"],
        environment,
        json.dumps(asdict(trial)),
    )
    return Outcome(**json.loads(output.splitlines()[-1]))


def memory_step(host: Outcome, budget_mb: int) -> Step:
    peak = round(host.peak_bytes / _MB)
    summary = f"the whole guide peaks at {peak:,} MB on the host, and may take {budget_mb:,} MB"
    return Step("memory", peak <= budget_mb, summary, {"peak_mb": peak, "budget_mb": budget_mb})


def device_steps(
    trial: Trial, host: Outcome, answers: Sequence[Answer], rig: Rig
) -> tuple[list[Step], str]:
    """Repeats the host's trial with the questions of `answers`, and names the kernels too."""
    try:
        device = run_trial(replace(trial, typed=[a.question for a in answers], aloud=[]), rig)
    except ProgramError as error:
        return [Step("engine", False, str(error), dict(rig.description))], "none"
    steps = [
        _engine_step(host, device, rig),
        _logits_step(host, device),
        _typed_step(answers, device),
        _spoken_step(host, device) if trial.spoken else _VOICELESS,
    ]
    return steps, device.kernels


def _engine_step(host: Outcome, device: Outcome, rig: Rig) -> Step:
    ran = (device.machine, device.kernels, device.numerics)
    wanted = ("aarch64", rig.board.kernels, host.numerics)
    wording = "{} with {} kernels and numerics {}"
    summary = f"an emulated {rig.board.cpu} ran {wording.format(*ran)}"
    summary += f", instead of {wording.format(*wanted)}" * (ran != wanted)
    return Step("engine", ran == wanted, summary, dict(rig.description))


def _logits_step(host: Outcome, device: Outcome) -> Step:
    differing = [name for name, bits in host.logits.items() if device.logits.get(name) != bits]
    names = ", ".join(differing or host.logits).replace("_", " ")
    summary = f"{'other bits than' if differing else 'the same bits as'} on the host: {names}"
    return Step("logits", not differing, summary, {"host": host.logits, "device": device.logits})


def _typed_step(answers: Sequence[Answer], device: Outcome) -> Step:
    misses = [
        miss(Answer(answer.question, said, False), "another answer") | {"host": answer.answer}
        for answer, said in zip(answers, device.answers, strict=True)
        if said != answer.answer
    ]
    summary = f"{len(answers) - len(misses)} of {len(answers)} answers are the host's"
    return Step("typed", not misses, summary, {"asked": len(answers), "misses": misses})


def _spoken_step(host: Outcome, device: Outcome) -> Step:
    if not device.heard or not device.speech_seconds:
        fault = "said nothing" if device.heard else "heard nothing"
    elif (device.heard, device.reply) != (host.heard, host.reply):
        fault = f"heard “{device.heard}” and answered otherwise than the host"
    else:
        fault = ""
    details = {
        name: {"heard": side.heard, "reply": side.reply, "speech_seconds": side.speech_seconds}
        for name, side in (("host", host), ("device", device))
    }
    summary = fault or f"heard “{device.heard}” and began to speak the host's answer"
    return Step("spoken", not fault, summary, details)
