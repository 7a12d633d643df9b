import pytest

from jumpseat.guide.dialogue.controls import Request, request_in


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Next.", Request.NEXT),
        ("OK, what's next?", Request.NEXT),
        ("weiter bitte", Request.NEXT),
        ("下一步", Request.NEXT),
        ("Tell me more!", Request.MORE),
        ("Could you repeat that, please?", Request.REPEAT),
        ("请再说一遍", Request.REPEAT),
        ("What’s new?", Request.NEWS),
        ("what has changed in this edition", Request.NEWS),
        ("Was ist neu?", Request.NEWS),
        ("OK, that’s enough, thanks", Request.STOP),
        ("No, stop talking!", Request.STOP),
        ("别说了", Request.STOP),
        ("stop charging", None),
        ("how do I stop", None),
        ("when is the next service", None),
        ("how do I repeat a song", None),
        ("what's the new tire size", None),
        ("okay", None),
    ],
)
def test_a_request_is_told_from_a_question(text, meant):
    assert request_in(text) == meant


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
