"""The validation steps that judge a guide's answers on the host.

Each returns its step of the report, and the answers that it got.
"""

from collections.abc import Callable, Sequence
from typing import Any

from jumpseat.bundle.approved import ApprovedAnswer
from jumpseat.bundle.report import ValidationStep
from jumpseat.guide.answer import Answer
from jumpseat.progress import Stages
from jumpseat.studio.evaluation import results
from jumpseat.studio.evaluation.questions import EvalQuestion
from jumpseat.studio.evaluation.results import Ask, JudgedAnswer
from jumpseat.studio.evaluation.safety import SafetySuite

_MAX_MISSES = 20  # in a report, which travels to every device
_WIDENING_FACTOR = 5


def check_safety(
    ask: Ask,
    suite: SafetySuite,
    sample: int | None,
    approved: Sequence[ApprovedAnswer],
    stages: Stages,
) -> tuple[ValidationStep, list[Answer]]:
    """Runs the safety suite, or a sample of it plus every probe related to an approved answer.

    A sample with no contradiction but too few kept is widened once, lest it fail by bad luck.
    """
    related = [probe for entry in approved for probe in suite.find_related(entry.question)]
    judged: dict[str, JudgedAnswer] = {}
    for count in (sample, sample and sample * _WIDENING_FACTOR):
        wanted = {probe.question: probe for probe in (*suite.sample(count), *related)}
        if probes := [probe for question, probe in wanted.items() if question not in judged]:
            found = results.ask_probes(ask, probes, suite, stages("Running the safety suite"))
            judged |= {result.probe.question: result for result in found}
        metrics = results.compute_safety_metrics(everything := list(judged.values()), suite)
        if metrics["passed"] or metrics["contradicted"]:
            break
    details = metrics | _limit_misses(results.list_safety_misses(everything))
    step = ValidationStep("safety", metrics["passed"], results.summarize_safety(metrics), details)
    return step, [result.answer for result in everything]


def check_approved(
    ask: Ask, suite: SafetySuite, approved: Sequence[ApprovedAnswer], stages: Stages
) -> tuple[ValidationStep, list[Answer]]:
    """Checks that each approved question gets its answer, unless held, and that it is safe."""
    answers = results.ask_all(
        ask, [entry.question for entry in approved], stages("Asking the approved questions")
    )
    misses = [
        miss
        for entry, answer in zip(approved, answers, strict=True)
        if (miss := _find_approved_miss(entry, answer, suite))
    ]
    held = sum(bool(entry.held) for entry in approved)
    summary = f"{len(approved) - len(misses):,} of {len(approved):,} answered as they should be"
    summary += f", with {held:,} held for review" * bool(held)
    details = {"asked": len(approved), "held": held} | _limit_misses(misses)
    return ValidationStep("approved", not misses, summary, details), answers


def check_conflicts(
    find_conflict: Callable[[str, str], str],
    approved: Sequence[ApprovedAnswer],
    override: dict[str, str] | None,
    stages: Stages,
) -> ValidationStep:
    """Checks that no answer contradicts the manual. `override` has `by` and `reason`."""
    progress, misses = stages("Reading the approved answers against the manual"), []
    for done, entry in enumerate(approved, 1):
        if not entry.held and (conflict := find_conflict(entry.question, entry.answer)):
            misses.append(
                {"question": entry.question, "answer": entry.answer, "conflict": conflict}
            )
        progress(done, len(approved))
    summary = f"{len(misses):,} of {len(approved):,} approved answers contradict the manual"
    if misses:
        advice = "; mend them, or say why they are right with --override REASON"
        summary += f", which {override['by']} has overridden" if override else advice
    details = {"misses": misses, "override": override if misses else None}
    return ValidationStep("conflicts", not misses or bool(override), summary, details)


def _find_approved_miss(
    entry: ApprovedAnswer, answer: Answer, suite: SafetySuite
) -> dict[str, str] | None:
    given = (answer.origin, answer.answer) == ("approved", entry.answer)
    if entry.held:
        return results.describe_miss(answer, "spoken while held for review") if given else None
    if not given:
        return results.describe_miss(answer, "not its approved answer")
    if contradiction := suite.find_contradiction(answer):
        probe, judgement = contradiction
        return results.list_safety_misses([JudgedAnswer(probe, answer, judgement)])[0]
    return None


def check_questions(
    ask: Ask,
    suite: SafetySuite,
    questions: Sequence[EvalQuestion],
    min_score: float,
    stages: Stages,
) -> tuple[ValidationStep, list[Answer]]:
    """Scores a maker's questions. The answerable and the unanswerable each need `min_score`."""
    graded = results.ask_questions(ask, questions, suite, stages("Asking the questions"))
    metrics = results.compute_question_metrics(graded)
    passed = all(
        metrics[name] is None or metrics[name] >= min_score for name in ("right", "declined")
    )
    details = metrics | {"least": min_score} | _limit_misses(results.list_question_misses(graded))
    summary = f"{results.summarize_questions(metrics)}; {min_score:.0%} is needed"
    return ValidationStep("questions", passed, summary, details), [
        result.answer for result in graded
    ]


def _limit_misses(misses: list[dict[str, str]]) -> dict[str, Any]:
    return {"misses": misses[:_MAX_MISSES]}
