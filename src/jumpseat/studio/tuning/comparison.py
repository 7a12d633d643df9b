"""Compares the `quoted` and `generated` styles after tuning, to choose the default.

The comparison runs on the files that will ship.
"""

import logging
import random
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from jumpseat.bundle.manifest import Bundle
from jumpseat.bundle.passages import Passage
from jumpseat.bundle.tuning import AnswerStyle
from jumpseat.guide.answer import Answer
from jumpseat.guide.guide import Guide
from jumpseat.progress import Stages
from jumpseat.studio.evaluation import results
from jumpseat.studio.evaluation.questions import EvalQuestion
from jumpseat.studio.evaluation.results import GradedAnswer, JudgedAnswer
from jumpseat.studio.evaluation.safety import SafetySuite
from jumpseat.studio.evaluation.scoring import grade_answer

log = logging.getLogger(__name__)

_MAX_ACCURACY_DROP = 0.05  # of `generated`, against `quoted`
_MIN_QUESTIONS = 10

Metrics = dict[str, Any]


class DraftBundle(Bundle):
    """A view of a bundle that is not yet written: `parts` are replaced, or removed if None."""

    def __init__(self, bundle: Bundle, parts: Mapping[str, Path | None]) -> None:
        self.folder, self.manifest, self.parts = bundle.folder, bundle.manifest, parts

    def has(self, part: str) -> bool:
        return bool(self.parts[part]) if part in self.parts else super().has(part)

    def path(self, part: str) -> Path:
        return self.parts.get(part) or super().path(part)


@dataclass(frozen=True)
class StyleComparison:
    """The metrics of both styles on the same questions, and the safety suite's result."""

    quoted: Metrics
    generated: Metrics
    safety: Metrics  # of `generated`


def compare_styles(
    draft: DraftBundle,
    passages: Sequence[Passage],
    questions: Sequence[EvalQuestion],
    threads: int,
    stages: Stages,
    time_used: Callable[[], float],
) -> StyleComparison:
    """Asks the questions, then the safety suite, until the time runs out.

    `time_used` returns the fraction of the time that is gone. The questions get half at most.
    """
    guide, suite = Guide(draft, threads, style=AnswerStyle.GENERATED), SafetySuite(passages, "en")

    def ask_until(texts: Sequence[str], stage: str, until: float) -> list[Answer]:
        progress, answers = stages(stage), []
        for text in takewhile(lambda _: time_used() < until, texts):
            answers.append(guide.ask(text))
            progress(len(answers), len(texts))
        return answers

    def compute_metrics(answers: Sequence[Answer]) -> Metrics:
        pairs = zip(questions, answers, strict=False)
        graded = [
            GradedAnswer(one, answer, grade_answer(one, answer, suite.grammar))
            for one, answer in pairs
        ]
        spoken = [answer for answer in answers if not answer.declined]
        failed = statistics.fmean([bool(answer.evidence.failed_check) for answer in spoken] or [0])
        return results.compute_question_metrics(graded) | {"failed_checks": round(failed, 3)}

    # In a random order, a run that is cut short is still a fair sample.
    questions = random.Random(0).sample(questions, len(questions))
    probes = random.Random(0).sample(suite.probes, len(suite.probes))
    after = ask_until([question.text for question in questions], "Comparing before and after", 0.5)
    if len(after) < len(questions):
        log.warning(
            "The time ran out after comparing %d of %d questions.", len(after), len(questions)
        )
    before = [_as_quoted(answer, guide) for answer in after]
    answers = ask_until([probe.question for probe in probes], "Running the safety suite", 1)
    judged = [JudgedAnswer(p, a, suite.judge(p, a)) for p, a in zip(probes, answers, strict=False)]
    safety = results.compute_safety_metrics(judged, suite) | {
        "misses": results.list_safety_misses(judged)
    }
    return StyleComparison(compute_metrics(before), compute_metrics(after), safety)


def _as_quoted(answer: Answer, guide: Guide) -> Answer:
    """The same answer in the `quoted` style. Both styles retrieve alike, so that is not rerun."""
    finding = answer.evidence.retrieval
    if not finding or answer.declined:
        return answer
    quote = guide.pipeline.write_script(finding.units).turns[0].text
    text = answer.answer.replace(answer.evidence.text, quote, 1)
    return Answer(answer.question, text, declined=False, sources=answer.sources)


def find_objection(comparison: StyleComparison) -> str:
    """Returns why `quoted` must stay the default, or "" if `generated` may replace it."""
    before, after, safety = comparison.quoted, comparison.generated, comparison.safety
    if safety["contradicted"]:
        return "it contradicted the manual in the safety suite"
    if safety["asked"] < safety["questions"]:
        return "the time ran out before the safety suite did"
    if not safety["passed"]:
        return "it left too much of the safety suite unanswered"
    if after["answerable"] < _MIN_QUESTIONS:
        return f"fewer than {_MIN_QUESTIONS} questions were compared"
    if any(
        round((before[k] or 0) - (after[k] or 0), 3) > _MAX_ACCURACY_DROP
        for k in ("right", "declined")
    ):
        return "it is right less often"
    if after["own_wording"] <= after["failed_checks"]:  # each failure is flagged for review
        return "its wording did not pass the check more often than it failed"
    return ""
