"""A validation from start to end."""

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
from jumpseat.bundle.manifest import Bundle, Part, digest_of
from jumpseat.bundle.report import Check, Report, Step, write_report
from jumpseat.bundle.text import Passage, read_passages
from jumpseat.errors import JumpseatError
from jumpseat.guide.answer import Answer
from jumpseat.guide.guide import Guide
from jumpseat.progress import Stages, silent
from jumpseat.protocol.trial import Trial
from jumpseat.studio.evaluation.questions import Question, read_questions
from jumpseat.studio.evaluation.safety import Suite
from jumpseat.studio.validation import answers, trials
from jumpseat.studio.validation.rig import BOARDS, rig

T = TypeVar("T")

_CHECKS = 4
_LONGEST_OPENING = 12  # words of a passage that serve as a question


@dataclass(frozen=True)
class Options:
    device: str
    memory_mb: int
    sample: int | None  # of the safety suite; None for all of it
    typed: int  # questions on an emulated device
    questions: Path | None
    least: float  # the share of those questions that must be met
    wheel: Path | None
    threads: int | None


def validate(folder: Path, options: Options, stages: Stages = silent) -> Report:
    """Keeps the report in the bundle, whether it passes or not."""
    questions = read_questions(options.questions) if options.questions else []
    stages("Checking hashes")
    bundle, digest = Bundle(folder), digest_of(folder)
    if not os.access(folder, os.W_OK):
        raise JumpseatError(f"Cannot keep a report in {folder}. Make it writable, or copy it.")
    count, board = len(bundle.manifest.files), BOARDS.get(options.device)
    passages = read_passages(bundle.path(Part.PASSAGES))
    with (
        rig(board, options.wheel, stages) if board else nullcontext() as emulator,
        tempfile.TemporaryDirectory() as scratch,
    ):
        steps, said = _ask_on_host(bundle, passages, questions, options, stages)
        steps.insert(0, Step("hashes", True, f"all {count:,} files match the manifest", {}))
        speaks = bool(board) and bundle.has(Part.VOICE)
        trial = _trial(folder, said, speaks, Path(scratch), options.threads)
        stages("Measuring memory")
        host = trials.run_trial(trial)
        steps.append(trials.memory_step(host, options.memory_mb))
        kernels = {"host": host.kernels}
        if emulator:
            stages(f"Emulating a {options.device}, which takes minutes")
            emulated, kernels[options.device] = trials.device_steps(
                trial, host, said[: options.typed], emulator
            )
            steps += emulated
    checks = [Check(answer.question, answer.answer, answer.declined) for answer in said[:_CHECKS]]
    now = datetime.now(UTC).isoformat(timespec="seconds")
    report = Report(
        digest, options.device, now, host.application, host.numerics, kernels, steps, checks
    )
    write_report(folder, report)
    return report


def _ask_on_host(
    bundle: Bundle,
    passages: Sequence[Passage],
    questions: Sequence[Question],
    options: Options,
    stages: Stages,
) -> tuple[list[Step], list[Answer]]:
    """The steps, and their answers in turn, so that any first few are of every kind."""
    ask, approved = Guide(bundle, options.threads).ask, read_approved(bundle)
    suite = Suite(passages, bundle.manifest.language)
    done = [answers.safety_step(ask, suite, options.sample, approved, stages)]
    if approved:
        done.append(answers.approved_step(ask, suite, approved, stages))
    if questions:
        done.append(answers.questions_step(ask, suite, questions, options.least, stages))
    # A manual with no prohibition or table still needs questions for a device.
    openings = [ask(_opening(passage)) for passage in _spread(passages, _CHECKS)]
    kinds = [_spread(said, options.typed + _CHECKS) for _, said in done]
    return [step for step, _ in done], list(filter(None, chain(*zip_longest(*kinds, openings))))


def _spread(things: Sequence[T], count: int) -> Sequence[T]:
    return things[:: max(1, len(things) // count)][:count]


def _opening(passage: Passage) -> str:
    return " ".join(passage.quote.split()[:_LONGEST_OPENING])[: 10 * _LONGEST_OPENING]


def _trial(
    folder: Path, said: Sequence[Answer], speaks: bool, scratch: Path, threads: int | None
) -> Trial:
    """The longest answer takes the most memory, and an emulator hears a short question soonest."""
    answered = [answer for answer in said if not answer.declined] or said
    longest = max(answered, key=lambda answer: len(answer.answer))
    # A figure is far longer said than written.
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
