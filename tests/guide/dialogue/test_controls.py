import pytest

from jumpseat.guide.dialogue.controls import ControlIntent, detect_control


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("Next.", ControlIntent.NEXT),
        ("OK, what's next?", ControlIntent.NEXT),
        ("weiter bitte", ControlIntent.NEXT),
        ("下一步", ControlIntent.NEXT),
        ("Tell me more!", ControlIntent.MORE),
        ("Could you repeat that, please?", ControlIntent.REPEAT),
        ("请再说一遍", ControlIntent.REPEAT),
        ("What’s new?", ControlIntent.NEWS),
        ("what has changed in this edition", ControlIntent.NEWS),
        ("Was ist neu?", ControlIntent.NEWS),
        ("OK, that’s enough, thanks", ControlIntent.STOP),
        ("No, stop talking!", ControlIntent.STOP),
        ("别说了", ControlIntent.STOP),
        ("stop charging", None),
        ("how do I stop", None),
        ("when is the next service", None),
        ("how do I repeat a song", None),
        ("what's the new tire size", None),
        ("okay", None),
    ],
)
def test_a_request_is_told_from_a_question(text, meant):
    assert detect_control(text) == meant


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
    assert detect_control(text) == ControlIntent.UNHELPFUL


@pytest.mark.parametrize(
    "text", ["The horn does not work", "It doesn't work", "What is wrong?", "Wrong fuel", "help"]
)
def test_trouble_with_the_product_is_a_question(text):
    assert detect_control(text) is None
