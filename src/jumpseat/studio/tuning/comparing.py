"""Before and after, on the files that will ship, and which style becomes the default."""

import logging
import random
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from jumpseat.bundle.manifest import Bundle
from jumpseat.bundle.text import Passage
from jumpseat.bundle.tuning import Style
from jumpseat.guide.answer import Answer
from jumpseat.guide.guide import Guide
from jumpseat.progress import Stages
from jumpseat.studio.evaluation import results
from jumpseat.studio.evaluation.questions import Question
from jumpseat.studio.evaluation.results import Judged, Marked
from jumpseat.studio.evaluation.safety import Suite
from jumpseat.studio.evaluation.scoring import mark

log = logging.getLogger(__name__)

MARGIN = 0.05  # by which `generated` may be less right
_FEWEST_QUESTIONS = 10

Figures = dict[str, Any]


class Draft(Bundle):
    """A bundle with some parts replaced, or with None removed, before it is written."""

    def __init__(self, bundle: Bundle, parts: Mapping[str, Path | None]) -> None:
        self.folder, self.manifest, self.parts = bundle.folder, bundle.manifest, parts

    def has(self, part: str) -> bool:
        return bool(self.parts[part]) if part in self.parts else super().has(part)

    def path(self, part: str) -> Path:
        return self.parts.get(part) or super().path(part)


@dataclass(frozen=True)
class Comparison:
    quoted: Figures
    generated: Figures
    safety: Figures  # of `generated`


def compare(
    draft: Draft,
    passages: Sequence[Passage],
    questions: Sequence[Question],
    threads: int,
    stages: Stages,
    share_used: Callable[[], float],
) -> Comparison:
    """`share_used` is of the time that it may take. The questions get half of that at most."""
    guide, suite = Guide(draft, threads, style=Style.GENERATED), Suite(passages, "en")

    def asked(texts: Sequence[str], stage: str, until: float) -> list[Answer]:
        progress, answers = stages(stage), []
        for text in takewhile(lambda _: share_used() < until, texts):
            answers.append(guide.ask(text))
            progress(len(answers), len(texts))
        return answers

    def figures(answers: Sequence[Answer]) -> Figures:
        pairs = zip(questions, answers, strict=False)
        marked = [Marked(one, answer, mark(one, answer, suite.grammar)) for one, answer in pairs]
        spoken = [answer for answer in answers if not answer.declined]
        failed = statistics.fmean([bool(answer.evidence.failed_check) for answer in spoken] or [0])
        return results.question_figures(marked) | {"failed_checks": round(failed, 3)}

    # In a random order, any start is a fair sample.
    questions = random.Random(0).sample(questions, len(questions))
    probes = random.Random(0).sample(suite.probes, len(suite.probes))
    after = asked([question.text for question in questions], "Comparing before and after", 0.5)
    if len(after) < len(questions):
        log.warning(
            "The time ran out after comparing %d of %d questions.", len(after), len(questions)
        )
    before = [_as_quoted(answer, guide) for answer in after]
    answers = asked([probe.question for probe in probes], "Running the safety suite", 1)
    judged = [Judged(p, a, suite.judge(p, a)) for p, a in zip(probes, answers, strict=False)]
    safety = results.safety_figures(judged, suite) | {"misses": results.safety_misses(judged)}
    return Comparison(figures(before), figures(after), safety)


def _as_quoted(answer: Answer, guide: Guide) -> Answer:
    """Both styles search alike, so the search need not run again."""
    finding = answer.evidence.finding
    if not finding or answer.declined:
        return answer
    return guide.pipeline.quoted(answer.question, *finding.passages)


def objection(comparison: Comparison) -> str:
    """Why `quoted` must stay the default, or ""."""
    before, after, safety = comparison.quoted, comparison.generated, comparison.safety
    if safety["contradicted"]:
        return "it contradicted the manual in the safety suite"
    if safety["asked"] < safety["questions"]:
        return "the time ran out before the safety suite did"
    if not safety["passed"]:
        return "it left too much of the safety suite unanswered"
    if after["answerable"] < _FEWEST_QUESTIONS:
        return f"fewer than {_FEWEST_QUESTIONS} questions were compared"
    if any(round((before[k] or 0) - (after[k] or 0), 3) > MARGIN for k in ("right", "declined")):
        return "it is right less often"
    if after["own_wording"] <= after["failed_checks"]:  # each failure is flagged for review
        return "its wording did not pass the check more often than it failed"
    return ""
