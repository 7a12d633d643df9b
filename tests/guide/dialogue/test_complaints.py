import pytest

from jumpseat.guide.dialogue.controls import Request, request_in


@pytest.mark.parametrize(
    "text",
    [
        *("That did not help.", "that didn't help", "That didn’t help me at all", "Not helpful"),
        *("No, that's not what I asked.", "This doesn't answer my question", "wrong answer"),
        *("That wasn't very helpful, sorry", "That's not helping", "That answer was useless"),
        *("Das hat mir nicht geholfen.", "这没有帮助", "That's not right", "You're wrong"),
    ],
)
def test_a_complaint_is_no_question(text):
    assert request_in(text) == Request.UNHELPFUL


@pytest.mark.parametrize(
    "text", ["The horn does not work", "It doesn't work", "What is wrong?", "Wrong fuel", "help"]
)
def test_trouble_with_the_product_is_a_question(text):
    assert request_in(text) is None
