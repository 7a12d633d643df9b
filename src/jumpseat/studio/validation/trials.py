"""The validation steps that run the whole guide in its own process, on the host or emulated."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace

from jumpseat.bundle.report import ValidationStep
from jumpseat.guide.answer import Answer
from jumpseat.protocol.trial import Trial, TrialResult
from jumpseat.studio.evaluation.results import describe_miss
from jumpseat.studio.validation.emulator import Emulator
from jumpseat.studio.validation.programs import ProgramError, run_program

_MB = 1_000_000
_VOICELESS = ValidationStep("spoken", True, "not tried: the bundle has no voice", {})


def run_trial(trial: Trial, emulator: Emulator | None = None) -> TrialResult:
    """Runs `jumpseat.device.trial` on the emulator, or on the host if none is given."""
    python, environment = (
        (emulator.python, emulator.environment) if emulator else ([sys.executable], {})
    )
    output = run_program(
        f"run the guide on the {'emulated device' if emulator else 'host'}",
        [*python, "-P", "-m", "jumpseat.device.trial"],
        environment,
        json.dumps(asdict(trial)),
    )
    return TrialResult(**json.loads(output.splitlines()[-1]))


def check_memory(host: TrialResult, budget_mb: int) -> ValidationStep:
    peak = round(host.peak_bytes / _MB)
    summary = f"the whole guide peaks at {peak:,} MB on the host, and may take {budget_mb:,} MB"
    return ValidationStep(
        "memory", peak <= budget_mb, summary, {"peak_mb": peak, "budget_mb": budget_mb}
    )


def check_device(
    trial: Trial, host: TrialResult, answers: Sequence[Answer], emulator: Emulator
) -> tuple[list[ValidationStep], str]:
    """Repeats the host's trial on the emulator, with the questions of `answers`, and compares.

    Returns the steps, and the name of the kernels that ran.
    """
    try:
        device = run_trial(replace(trial, typed=[a.question for a in answers], aloud=[]), emulator)
    except ProgramError as error:
        return [ValidationStep("engine", False, str(error), dict(emulator.description))], "none"
    steps = [
        _check_engine(host, device, emulator),
        _check_logits(host, device),
        _check_typed(answers, device),
        _check_spoken(host, device) if trial.spoken else _VOICELESS,
    ]
    return steps, device.kernels


def _check_engine(host: TrialResult, device: TrialResult, emulator: Emulator) -> ValidationStep:
    ran = (device.machine, device.kernels, device.numerics)
    wanted = ("aarch64", emulator.board.kernels, host.numerics)
    wording = "{} with {} kernels and numerics {}"
    summary = f"an emulated {emulator.board.cpu} ran {wording.format(*ran)}"
    summary += f", instead of {wording.format(*wanted)}" * (ran != wanted)
    return ValidationStep("engine", ran == wanted, summary, dict(emulator.description))


def _check_logits(host: TrialResult, device: TrialResult) -> ValidationStep:
    differing = [name for name, bits in host.logits.items() if device.logits.get(name) != bits]
    names = ", ".join(differing or host.logits).replace("_", " ")
    summary = f"{'other bits than' if differing else 'the same bits as'} on the host: {names}"
    return ValidationStep(
        "logits", not differing, summary, {"host": host.logits, "device": device.logits}
    )


def _check_typed(answers: Sequence[Answer], device: TrialResult) -> ValidationStep:
    misses = [
        describe_miss(Answer(answer.question, said, False), "another answer")
        | {"host": answer.answer}
        for answer, said in zip(answers, device.answers, strict=True)
        if said != answer.answer
    ]
    summary = f"{len(answers) - len(misses)} of {len(answers)} answers are the host's"
    return ValidationStep("typed", not misses, summary, {"asked": len(answers), "misses": misses})


def _check_spoken(host: TrialResult, device: TrialResult) -> ValidationStep:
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
    return ValidationStep("spoken", not fault, summary, details)
