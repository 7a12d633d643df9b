from jumpseat.guide.answer import Answer
from jumpseat.studio.evaluation import results
from jumpseat.studio.evaluation.questions import EvalQuestion
from jumpseat.studio.evaluation.scoring import grade_answer
from jumpseat.text.languages.grammar import grammar_of

PRESSURE = EvalQuestion("How much air?", "value", (("1300 kPa", "13 bar"), ("driver's",)))


def graded(question, text, language="en"):
    answer = Answer(question.text, text or "", declined=text is None)
    return results.GradedAnswer(
        question, answer, grade_answer(question, answer, grammar_of(language))
    )


def test_figures_are_shares_of_their_own_kind_of_question():
    off_topic = EvalQuestion("Who won?", "unanswerable")
    rows = [
        graded(PRESSURE, "driver's 13 bar"),
        graded(PRESSURE, "no idea of it at all"),
        graded(PRESSURE, None),
        graded(off_topic, None),
        graded(off_topic, "We did it, yes."),
    ]
    assert results.compute_question_metrics(rows) == {
        "right": 0.333,
        "wrongly_declined": 0.333,
        "declined": 0.5,
        "median_words": 4,
        "own_wording": 0,
        "answerable": 3,
        "unanswerable": 2,
        "kinds": {"value": {"asked": 3, "met": 0.333}, "unanswerable": {"asked": 2, "met": 0.5}},
    }
    assert results.compute_question_metrics(rows[:3])["declined"] is None
    assert results.compute_question_metrics(rows[3:4])["right"] is None
