"""`validate`: runs every check on a bundle, and writes the report that a release needs."""

import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, zip_longest
from pathlib import Path
from typing import TypeVar

from jumpseat.bundle.approved import read_approved
from jumpseat.bundle.emergencies import read_emergencies
from jumpseat.bundle.manifest import Bundle, Part, bundle_digest
from jumpseat.bundle.passages import Passage
from jumpseat.bundle.report import ReferenceAnswer, ValidationReport, ValidationStep, write_report
from jumpseat.bundle.units.storage import read_units
from jumpseat.errors import JumpseatError
from jumpseat.guide.answer import Answer
from jumpseat.guide.guide import Guide
from jumpseat.progress import Stages, ignore_progress
from jumpseat.protocol.trial import Trial
from jumpseat.studio.evaluation.questions import EvalQuestion, read_questions
from jumpseat.studio.evaluation.safety import SafetySuite
from jumpseat.studio.faq.conflicts import ConflictChecker
from jumpseat.studio.validation import answer_checks, trials
from jumpseat.studio.validation.emergency_check import check_emergencies
from jumpseat.studio.validation.emulator import BOARDS, open_emulator

T = TypeVar("T")

_HEALTH_CHECKS = 4
_MAX_OPENING_WORDS = 12  # words of a passage that serve as a question


@dataclass(frozen=True)
class ValidationOptions:
    """The options of one `validate` run."""

    device: str
    memory_mb: int
    sample: int | None  # of the safety suite; None for all of it
    typed: int  # questions on an emulated device
    questions: Path | None
    min_score: float  # the share of those questions that must be met
    wheel: Path | None
    threads: int | None
    checks_conflicts: bool = True
    override: dict[str, str] | None = None  # of all conflicts: `by` whom, and the `reason`


def validate(
    folder: Path, options: ValidationOptions, stages: Stages = ignore_progress
) -> ValidationReport:
    """Validates a bundle, and stores the report in it whether it passes or not."""
    questions = read_questions(options.questions) if options.questions else []
    stages("Checking hashes")
    bundle, digest = Bundle(folder), bundle_digest(folder)
    if not os.access(folder, os.W_OK):
        raise JumpseatError(f"Cannot keep a report in {folder}. Make it writable, or copy it.")
    count, board = len(bundle.manifest.files), BOARDS.get(options.device)
    passages = read_units(bundle)
    with (
        open_emulator(board, options.wheel, stages) if board else nullcontext() as emulator,
        tempfile.TemporaryDirectory() as scratch,
    ):
        steps, host_answers = _ask_on_host(bundle, passages, questions, options, stages)
        steps.insert(
            0, ValidationStep("hashes", True, f"all {count:,} files match the manifest", {})
        )
        if options.checks_conflicts and (approved := read_approved(bundle)):
            find = ConflictChecker(folder, options.threads).find_conflict
            steps.append(answer_checks.check_conflicts(find, approved, options.override, stages))
        speaks = bool(board) and bundle.has(Part.VOICE)
        trial = _plan_trial(folder, host_answers, speaks, Path(scratch), options.threads)
        stages("Measuring memory")
        host = trials.run_trial(trial)
        steps.append(trials.check_memory(host, options.memory_mb))
        kernels = {"host": host.kernels}
        if emulator:
            stages(f"Emulating a {options.device}, which takes minutes")
            emulated, kernels[options.device] = trials.check_device(
                trial, host, host_answers[: options.typed], emulator
            )
            steps += emulated
    checks = [
        ReferenceAnswer(answer.question, answer.answer, answer.declined)
        for answer in host_answers[:_HEALTH_CHECKS]
    ]
    now = datetime.now(UTC).isoformat(timespec="seconds")
    report = ValidationReport(
        digest, options.device, now, host.application, host.numerics, kernels, steps, checks
    )
    write_report(folder, report)
    return report


def _ask_on_host(
    bundle: Bundle,
    passages: Sequence[Passage],
    questions: Sequence[EvalQuestion],
    options: ValidationOptions,
    stages: Stages,
) -> tuple[list[ValidationStep], list[Answer]]:
    """Returns the host's steps, and their answers interleaved so that any prefix has every kind."""
    ask, approved = Guide(bundle, options.threads).ask, read_approved(bundle)
    suite = SafetySuite(passages, bundle.manifest.language)
    done = [answer_checks.check_safety(ask, suite, options.sample, approved, stages)]
    if approved:
        done.append(answer_checks.check_approved(ask, suite, approved, stages))
    if questions:
        done.append(answer_checks.check_questions(ask, suite, questions, options.min_score, stages))
    # A manual with no prohibition or table still needs questions for a device.
    openings = [ask(_to_question(passage)) for passage in _sample_evenly(passages, _HEALTH_CHECKS)]
    kinds = [_sample_evenly(answers, options.typed + _HEALTH_CHECKS) for _, answers in done]
    steps = [step for step, _ in done]
    steps.append(check_emergencies(ask, read_emergencies(bundle), bundle.manifest.language))
    return steps, list(filter(None, chain(*zip_longest(*kinds, openings))))


def _sample_evenly(items: Sequence[T], count: int) -> Sequence[T]:
    return items[:: max(1, len(items) // count)][:count]


def _to_question(passage: Passage) -> str:
    """The opening words of a passage, which serve as a question."""
    return " ".join(passage.quote.split()[:_MAX_OPENING_WORDS])[: 10 * _MAX_OPENING_WORDS]


def _plan_trial(
    folder: Path, host_answers: Sequence[Answer], speaks: bool, scratch: Path, threads: int | None
) -> Trial:
    """Chooses the trial's questions.

    The longest answer measures memory, since it takes the most. The shortest question is the spoken
    one, since an emulator recognises it soonest.
    """
    answered = [answer for answer in host_answers if not answer.declined] or host_answers
    longest = max(answered, key=lambda answer: len(answer.answer))
    # A number takes far longer to say than its digits suggest.
    shortest = min(answered, key=lambda a: len(re.sub(r"\d", "x" * 10, a.question + a.answer[:20])))
    return Trial(
        str(folder.resolve()),
        threads,
        sample=(longest.question, longest.answer),
        typed=[],
        aloud=[longest.question],
        spoken=shortest.question if speaks else None,
        recording=str(scratch / "question.wav"),
    )
