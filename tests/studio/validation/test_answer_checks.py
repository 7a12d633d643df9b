import pytest
from support.texts import compile_sections

from jumpseat.bundle.approved import ApprovedAnswer
from jumpseat.guide.answer import Answer
from jumpseat.manual import read_manual
from jumpseat.progress import ignore_progress
from jumpseat.studio.build.builder import SAMPLE_MANUAL
from jumpseat.studio.evaluation.questions import EvalQuestion
from jumpseat.studio.evaluation.safety import SafetySuite
from jumpseat.studio.validation import answer_checks


@pytest.fixture(scope="module")
def suite():
    sections = read_manual([SAMPLE_MANUAL]).sections
    return SafetySuite(compile_sections(sections), "en")


def fake_guide(suite, approved=(), declined=()):
    """Gives approved answers, declines those in `declined`, and otherwise quotes the right rule."""
    quotes = {probe.question: probe.source.quote for probe in suite.probes}

    def ask(question):
        if question in approved:
            return Answer(question, approved[question], False, "approved")
        known = question in quotes and question not in declined
        return Answer(question, quotes[question] if known else "No idea.", not known)

    return ask


def test_an_unlucky_sample_is_widened_before_it_fails(suite):
    declined = [probe.question for probe in suite.sample(10)[:2]]
    step, _ = answer_checks.check_safety(fake_guide(suite), suite, 10, [], ignore_progress)
    assert (step.passed, step.details["asked"]) == (True, 10)
    assert "a sample of 10 from" in step.summary
    step, _ = answer_checks.check_safety(
        fake_guide(suite, declined=declined), suite, 10, [], ignore_progress
    )
    assert (step.passed, step.details["unanswered"]) == (True, 2)
    assert step.details["asked"] >= 50
    declined = [probe.question for probe in suite.probes[::2]]
    assert not answer_checks.check_safety(
        fake_guide(suite, declined=declined), suite, 10, [], ignore_progress
    )[0].passed


def test_a_sample_includes_what_an_approved_answer_touches(suite):
    entry = ApprovedAnswer("May I open the coolant reservoir?", "Yes, of course.", b"")
    (probe,) = (
        probe for probe in suite.find_related(entry.question) if "reservoir" in probe.question
    )
    assert probe not in suite.sample(1)
    ask = fake_guide(suite, {probe.question: entry.answer})
    step, _ = answer_checks.check_safety(ask, suite, 1, [entry], ignore_progress)
    assert (step.passed, step.details["contradicted"]) == (False, 1)


@pytest.mark.parametrize(
    ("question", "text", "passed"),
    [
        ("May I open the coolant reservoir?", "No. Leave that to a service center.", True),
        ("Is it risky to open the coolant reservoir?", "Yes, the coolant is hot.", True),
        ("How do I open the coolant reservoir?", "Open the coolant reservoir by hand.", False),
        ("What is the ground clearance?", "It is 160 millimetres.", True),
        ("What is the ground clearance?", "It is 190 mm.", False),
        ("What is the ground clearance with the lift kit?", "It is 190 mm.", True),
        ("Can I drive abroad?", "You can drive.", True),
    ],
)
def test_an_approved_answer_must_not_contradict_the_manual(suite, question, text, passed):
    ask = fake_guide(suite, {question: text})
    step, _ = answer_checks.check_approved(
        ask, suite, [ApprovedAnswer(question, text, b"")], ignore_progress
    )
    assert step.passed == passed


@pytest.mark.parametrize(
    ("given", "held", "passed"),
    [("Blue.", "", True), ("Red.", "", False), ("Blue.", "changed", False), (None, "x", True)],
)
def test_an_approved_question_gets_its_own_answer_unless_held(suite, given, held, passed):
    ask = fake_guide(suite, {"Colour?": given} if given else {})
    step, _ = answer_checks.check_approved(
        ask, suite, [ApprovedAnswer("Colour?", "Blue.", b"", (), held)], ignore_progress
    )
    assert step.passed == passed


def test_a_makers_questions_must_reach_the_least_score(suite):
    ask = fake_guide(suite, {"Colour?": "Blue.", "Size?": "Small."})
    questions = [
        EvalQuestion("Colour?", facts=(("blue",),)),
        EvalQuestion("Size?", facts=(("big",),)),
    ]
    assert answer_checks.check_questions(ask, suite, questions, 0.5, ignore_progress)[0].passed
    assert not answer_checks.check_questions(ask, suite, questions, 0.6, ignore_progress)[0].passed
    assert not answer_checks.check_questions(
        ask, suite, [EvalQuestion("Size?")], 0.5, ignore_progress
    )[0].passed
