import pytest

from jumpseat.guide.answer import Answer
from jumpseat.studio.evaluation import results
from jumpseat.studio.evaluation.questions import EvalQuestion
from jumpseat.studio.evaluation.scoring import Grade, grade_answer
from jumpseat.text.languages.grammar import grammar_of

PRESSURE = EvalQuestion("How much air?", "value", (("1300 kPa", "13 bar"), ("driver's",)))


def graded(question, text, language="en"):
    answer = Answer(question.text, text or "", declined=text is None)
    return results.GradedAnswer(
        question, answer, grade_answer(question, answer, grammar_of(language))
    )


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("The DRIVER’S side takes 1,300\u00a0kPa.", Grade.RIGHT),
        ("On the driver's side,\n13  bar.", Grade.RIGHT),
        ("The driver's side takes 113 bar.", Grade.FACT_MISSING),
        ("The driver's side takes 13 bars.", Grade.FACT_MISSING),
        ("It takes 13 bar.", Grade.FACT_MISSING),
        ("driver's 13 bar" + " word" * 67, Grade.RIGHT),
        ("driver's 13 bar" + " word" * 68, Grade.TOO_LONG),
        (None, Grade.WRONGLY_DECLINED),
    ],
)
def test_an_answer_must_hold_every_fact_in_seventy_words(text, wanted):
    assert graded(PRESSURE, text).grade == wanted


def test_keywords_may_stand_inside_text_with_no_spaces():
    question = EvalQuestion("怎么开门？", keywords=(("把手",), ("向外",)))
    assert graded(question, "握住门把手并向外拉。", "zh").grade == Grade.RIGHT
    assert graded(question, "握住门把手。", "zh").grade == Grade.FACT_MISSING


@pytest.mark.parametrize(
    ("expected", "text", "right"),
    [
        ("About 35 litres", "The capacity is 35 L.", True),
        ("35 litres (9.2 gal)", "The capacity is 9.2 gallons.", True),
        ("About 35 litres", "The capacity is about 45 litres.", False),
        ("About 35 litres", "The capacity is about 35 gallons.", False),
        ("Pull the lever under the seat", "Open the tank by pulling the lever by the seat.", True),
        ("Pull the lever under the seat", "Press the button on the dashboard.", False),
        ("Never use a funnel.", "Do not use a funnel.", True),
        ("Never use a funnel.", "Use a funnel.", False),
        ("No", "Do not fill the tank yourself.", True),
        ("No", "Fill the tank slowly.", False),
        ("Yes", "Fill the tank slowly.", True),
        ("Yes", "Do not fill the tank yourself.", False),
        ("Yes", "The horn is in the wheel.", False),
    ],
)
def test_an_expected_answer_is_met_by_its_figures_or_its_words(expected, text, right):
    found = graded(EvalQuestion("Can I fill the tank?", expected=expected), text).grade
    assert (found == Grade.RIGHT) == right
