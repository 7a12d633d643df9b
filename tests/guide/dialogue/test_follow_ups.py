import pytest

from jumpseat.guide.dialogue.follow_ups import rewrite_follow_up

PRESSURE = "What pressure do the front tires need?"
OIL = "how much oil does the engine take"
LOCKS = "how do I turn on the child locks"


def similarity(one, other):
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
def test_a_follow_up_is_rewritten_to_stand_alone(previous, text, whole):
    assert rewrite_follow_up(text, previous, similarity) == whole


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
    assert rewrite_follow_up(text, LOCKS, similarity) == text
