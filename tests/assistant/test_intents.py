from dataclasses import replace

import pytest

from jumpseat.assistant.intents import (
    Intent,
    IntentKind,
    UtteranceContext,
    choose_endpoint_seconds,
    classify_intent,
)
from jumpseat.guide.dialogue.router import Route

SAYING = "To turn on the child locks, touch Controls. Say next for more."
OPEN = UtteranceContext(
    "hey jumpseat", accepts_questions=True, recently_answered=False, playback_text=""
)
ASLEEP = UtteranceContext(
    "hey jumpseat", accepts_questions=False, recently_answered=False, playback_text=""
)
SPEAKING = UtteranceContext(
    "hey jumpseat", accepts_questions=True, recently_answered=True, playback_text=SAYING
)
SPEAKING_ASLEEP = UtteranceContext(
    "hey jumpseat", accepts_questions=False, recently_answered=True, playback_text=SAYING
)
ROUTES = {"Next.": Route.NEXT, "Okay, stop!": Route.STOP, "Fire!": Route.FIRE}
NOTHING = Intent(IntentKind.NOTHING)


def asks(text):
    return Intent(IntentKind.QUESTION, text)


@pytest.mark.parametrize(
    ("heard", "context", "intent"),
    [
        ("", OPEN, NOTHING),
        ("Wipers", OPEN, asks("Wipers")),
        ("Jump start a car.", OPEN, asks("Jump start a car.")),
        ("Hey, jump seat. Where is the jack?", OPEN, asks("Where is the jack?")),
        ("Where is the jack?", ASLEEP, NOTHING),
        ("Hey John, where is the jack?", ASLEEP, NOTHING),
        ("Hey jumpsuit where is the jack?", ASLEEP, asks("where is the jack?")),
        ("I will ask it. Hey Jumpseat, wipers?", ASLEEP, asks("wipers?")),
        ("Hey Jumpseat!", ASLEEP, Intent(IntentKind.WAKE)),
        ("Next.", ASLEEP, NOTHING),
        ("Next.", SPEAKING_ASLEEP, asks("Next.")),
        ("Where is the jack?", SPEAKING_ASLEEP, NOTHING),
        ("Okay, stop!", SPEAKING_ASLEEP, Intent(IntentKind.STOP, "Okay, stop!")),
        ("Stop the charging early?", SPEAKING, asks("Stop the charging early?")),
        ("How do I turn on the child locks?", SPEAKING, asks("How do I turn on the child locks?")),
        ("on the child locks, touch controls", SPEAKING, NOTHING),
        ("Say next for more.", SPEAKING, NOTHING),
        ("Fire!", SPEAKING, asks("Fire!")),
        ("A wild fox.", SPEAKING, NOTHING),
        ("Tire pressure.", replace(SPEAKING, prompted=True), asks("Tire pressure.")),
        ("The car is slow.", replace(ASLEEP, wake_phrase="hey car"), NOTHING),
    ],
)
def test_words_are_meant_for_the_guide_or_not(heard, context, intent):
    assert classify_intent(heard, context, lambda text: ROUTES.get(text, Route.QUESTION)) == intent


@pytest.mark.parametrize("fragment", ["How do I", "Where is the...", "When it rains,", "What is?"])
def test_a_question_that_breaks_off_is_waited_for(fragment):
    assert (
        choose_endpoint_seconds(asks(fragment)) > 1 > 2 * choose_endpoint_seconds(asks("Wipers?"))
    )


def test_a_whole_question_may_end_in_a_preposition():
    assert choose_endpoint_seconds(asks("What is this button for?")) == choose_endpoint_seconds(
        asks("Wipers?")
    )
