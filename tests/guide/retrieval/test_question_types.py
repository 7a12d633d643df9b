import pytest

from jumpseat.guide.retrieval.question_types import answers_how_to, strip_suggested_figure


def test_a_question_that_asks_how_wants_an_action():
    assert answers_how_to("how do I fold the seat", "To fold it, pull the strap.")
    assert not answers_how_to("how do I fold the seat", "The seat folds flat.")
    assert not answers_how_to("how wide is the seat", "To fold it, pull the strap.")


@pytest.mark.parametrize(
    ("question", "searched"),
    [
        ("Is the tank capacity 45 litres?", "Is the tank capacity ?"),
        ("Fuse 16, rating 30 A, is that correct?", "Fuse 16, rating , is that correct?"),
        ("is it safe to drive at 60 mph", "is it safe to drive at 60 mph"),
        ("what does error 12 mean", "what does error 12 mean"),
        ("Is there a 12 V socket?", "Is there a 12 V socket?"),
        ("Is error 503 serious?", "Is error 503 serious?"),
        ("Is the trailer safe above 80 km/h?", "Is the trailer safe above 80 km/h?"),
        ("what is the fuse 12", "what is the fuse 12"),
        ("what is fuse 12", "what is fuse 12"),
    ],
)
def test_a_figure_put_up_for_checking_does_not_steer_search(question, searched):
    assert strip_suggested_figure(question) == searched
