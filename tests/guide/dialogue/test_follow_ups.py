import pytest

from jumpseat.guide.dialogue.controls import Request, request_in
from jumpseat.guide.dialogue.follow_ups import made_whole

PRESSURE = "What pressure do the front tires need?"
OIL = "how much oil does the engine take"
LOCKS = "how do I turn on the child locks"


def likeness(one, other):
    return {one, other} in ({"oil", "coolant"}, {"engine", "gearbox"})


@pytest.mark.parametrize(
    ("previous", "text", "whole"),
    [
        (PRESSURE, "And the rear ones?", "what pressure do the rear tires need"),
        (PRESSURE, "what about when towing", "what pressure do the front tires need when towing"),
        ("what pressure do tires need", "and the rear?", "what pressure do tires need rear"),
        ("what fits the 18 inch wheel", "and the 20 inch?", "what fits the 20 inch wheel"),
        (OIL, "and coolant?", "how much coolant does the engine take"),
        (OIL, "OK, how about the gearbox", "how much oil does the gearbox take"),
        (LOCKS, "and off?", "how do i turn off the child locks"),
        (LOCKS, "How do I turn them off?", "how do i turn the child locks off"),
        ("turn on the wipers in the rain", "turn them off", "turn the wipers off"),
        ("the 18 inch pressure", "and with 5 people?", "the 18 inch pressure with 5 people"),
        ("Welcher Druck gilt vorne?", "Und hinten?", "welcher druck gilt hinten"),
        ("前轮胎压是多少？", "那后轮呢？", "后轮胎压是多少"),
    ],
)
def test_a_follow_up_is_made_whole(previous, text, whole):
    assert made_whole(text, previous, likeness) == whole


@pytest.mark.parametrize(
    "text",
    [
        "How do I open the hood?",
        "and how do I open the hood",
        "how much fuel does it hold",
        "Is it safe to charge?",
        "And my battery is dead, what do I do?",
        "jack",
    ],
)
def test_a_question_with_its_own_subject_is_left_alone(text):
    assert made_whole(text, LOCKS, likeness) == text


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
