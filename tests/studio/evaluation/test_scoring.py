import pytest

from jumpseat.guide.answer import Answer
from jumpseat.studio.evaluation import results
from jumpseat.studio.evaluation.questions import Question
from jumpseat.studio.evaluation.scoring import Mark, mark
from jumpseat.text.languages.grammar import grammar_of

PRESSURE = Question("How much air?", "value", (("1300 kPa", "13 bar"), ("driver's",)))


def graded(question, text, language="en"):
    answer = Answer(question.text, text or "", declined=text is None)
    return results.GradedAnswer(question, answer, mark(question, answer, grammar_of(language)))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("The DRIVER’S side takes 1,300\u00a0kPa.", Mark.RIGHT),
        ("On the driver's side,\n13  bar.", Mark.RIGHT),
        ("The driver's side takes 113 bar.", Mark.FACT_MISSING),
        ("The driver's side takes 13 bars.", Mark.FACT_MISSING),
        ("It takes 13 bar.", Mark.FACT_MISSING),
        ("driver's 13 bar" + " word" * 67, Mark.RIGHT),
        ("driver's 13 bar" + " word" * 68, Mark.TOO_LONG),
        (None, Mark.WRONGLY_DECLINED),
    ],
)
def test_an_answer_must_hold_every_fact_in_seventy_words(text, wanted):
    assert graded(PRESSURE, text).grade == wanted


def test_keywords_may_stand_inside_text_with_no_spaces():
    question = Question("怎么开门？", keywords=(("把手",), ("向外",)))
    assert graded(question, "握住门把手并向外拉。", "zh").grade == Mark.RIGHT
    assert graded(question, "握住门把手。", "zh").grade == Mark.FACT_MISSING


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
    found = graded(Question("Can I fill the tank?", expected=expected), text).grade
    assert (found == Mark.RIGHT) == right
