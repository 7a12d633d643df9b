"""The steps that judge a guide's answers on the host."""

from collections.abc import Sequence
from typing import Any

from jumpseat.bundle.approved import Approved
from jumpseat.bundle.report import Step
from jumpseat.guide.answer import Answer
from jumpseat.progress import Stages
from jumpseat.studio.evaluation import results
from jumpseat.studio.evaluation.questions import Question
from jumpseat.studio.evaluation.results import Ask, Judged
from jumpseat.studio.evaluation.safety import Suite

_MOST_MISSES = 20  # in a report, which travels to every device
_WIDER = 5


def safety_step(
    ask: Ask, suite: Suite, sample: int | None, approved: Sequence[Approved], stages: Stages
) -> tuple[Step, list[Answer]]:
    """A sample leaves out nothing that an approved answer touches, and does not fail by luck."""
    touched = [probe for entry in approved for probe in suite.near(entry.question)]
    judged: dict[str, Judged] = {}
    for count in (sample, sample and sample * _WIDER):
        wanted = {probe.question: probe for probe in (*suite.sample(count), *touched)}
        if probes := [probe for question, probe in wanted.items() if question not in judged]:
            found = results.ask_probes(ask, probes, suite, stages("Running the safety suite"))
            judged |= {result.probe.question: result for result in found}
        figures = results.safety_figures(everything := list(judged.values()), suite)
        if figures["passed"] or figures["contradicted"]:
            break
    details = figures | _listed(results.safety_misses(everything))
    step = Step("safety", figures["passed"], results.safety_summary(figures), details)
    return step, [result.answer for result in everything]


def approved_step(
    ask: Ask, suite: Suite, approved: Sequence[Approved], stages: Stages
) -> tuple[Step, list[Answer]]:
    answers = results.ask_all(
        ask, [entry.question for entry in approved], stages("Asking the approved questions")
    )
    misses = [
        miss
        for entry, answer in zip(approved, answers, strict=True)
        if (miss := _approved_miss(entry, answer, suite))
    ]
    held = sum(bool(entry.held) for entry in approved)
    summary = f"{len(approved) - len(misses):,} of {len(approved):,} answered as they should be"
    summary += f", with {held:,} held for review" * bool(held)
    details = {"asked": len(approved), "held": held} | _listed(misses)
    return Step("approved", not misses, summary, details), answers


def _approved_miss(entry: Approved, answer: Answer, suite: Suite) -> dict[str, str] | None:
    given = (answer.origin, answer.answer) == ("approved", entry.answer)
    if entry.held:
        return results.miss(answer, "spoken while held for review") if given else None
    if not given:
        return results.miss(answer, "not its approved answer")
    if refuted := suite.refuted_by(answer):
        return results.safety_misses([Judged(refuted[0], answer, refuted[1])])[0]
    return None


def questions_step(
    ask: Ask, suite: Suite, questions: Sequence[Question], least: float, stages: Stages
) -> tuple[Step, list[Answer]]:
    """`least` holds for the answerable questions and for the unanswerable alike."""
    marked = results.ask_questions(ask, questions, suite, stages("Asking the questions"))
    figures = results.question_figures(marked)
    passed = all(figures[name] is None or figures[name] >= least for name in ("right", "declined"))
    details = figures | {"least": least} | _listed(results.question_misses(marked))
    summary = f"{results.question_summary(figures)}; {least:.0%} is needed"
    return Step("questions", passed, summary, details), [result.answer for result in marked]


def _listed(misses: list[dict[str, str]]) -> dict[str, Any]:
    return {"misses": misses[:_MOST_MISSES]}
