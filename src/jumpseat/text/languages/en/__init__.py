"""English."""

import re

from jumpseat.text.languages.base import Language, NewsTemplates, Phrases
from jumpseat.text.languages.en.emergencies import EMERGENCIES
from jumpseat.text.languages.en.vehicle import VEHICLE
from jumpseat.text.stemming import stems

# Words such as "on", "off", "not" and "up" carry meaning in a manual, and so are not here.
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about an and any are as at be been but by can could did do does for from had has have
        he her his how i if in into is it its just ll me my of or our re s she should so some that
        the their them then there these they this those to ve was we were what when where which
        who why will with would you your""",
    )
)
# A manual holds few questions, so it cannot show the recogniser how they start.
_QUESTION_OPENINGS = """
    how do i, how can i, how much, how many, how often, how long, how far, how to, what is, what's
    the, what does, what do i, where is, where's the, why is, why does, when should i, can i,
    should i, is it, is there, will the, will my, does the, do i need, my, there's a, which, i'm,
    won't, can't, doesn't, stop, next, repeat, tell me more, what's new
"""


def _analyze(text: str) -> list[str]:
    return stems(text, "english", _STOP_WORDS)


_COUNTING = (
    "last final, one first, two second, three third, four fourth, five fifth, six sixth, "
    "seven seventh, eight eighth, nine ninth, ten tenth, eleven eleventh, twelve twelfth,"
    " thirteen thirteenth, fourteen fourteenth, fifteen fifteenth, sixteen sixteenth, "
    "seventeen seventeenth, eighteen eighteenth, nineteen nineteenth, twenty twentieth"
)

_PHRASES = Phrases(
    not_in_manual="I could not find that in the manual.",
    not_heard="I did not hear a question.",
    too_long="That question was too long. Please ask one thing at a time.",
    not_understood="I could not make out that question.",
    say_next="Say next for more.",
    nothing_more="That is all the manual says about it.",
    nothing_asked="Ask me something about the manual first.",
    nothing_new="I know of no changes to the manual.",
    sorry="Sorry about that. Try asking in other words.",
    new_release="Your guide has been updated. To hear the changes, ask me what is new.",
    updated="Your guide has been updated.",
    an_extra="This is an optional extra.",
    needs="This needs {}.",
    only_for="For {} only:",
    more_follows="There is more in the manual.",
    say_next_to_resume="Say next to go on.",
    say_next_for_manual="Say next to hear how from the manual.",
    say_next_when_safe="Once you are safe, say next for what the manual has.",
    step_count="There are {} steps.",
    steps_left="That was step {} of {}, which leaves {}.",
    which_step="Which step, from 1 to {}?",
    no_procedure="We are not in the middle of any steps.",
    on_page="That is on page {}, under {}.",
    in_section="That is under {}.",
    no_source="That is not from a page of the manual.",
    all_right="All right.",
    command="That is one for the controls. I cannot work them myself.",
    how_to="how do I {}",
    which_lamp="What colour is it, and what does it look like or say?",
    which_part="Which part is it about, and what do you notice?",
    which_topic="Do you mean {}, or {}?",
    offer_topic="I am not sure. The nearest topic is {}. Shall I read it?",
    nearest_topic="I am not sure. The nearest topic in the manual is {}.",
    small_talk={
        "greeting": "Hello.",
        "thanks": "You are welcome.",
        "goodbye": "Goodbye.",
        "capabilities": "I answer questions from the manual: where things are, what a "
        "warning means, and how to do a job, step by step.",
        "chat": "I only know the manual. Ask me anything about that.",
    },
)

_NEWS = NewsTemplates(
    summaries=("This edition changes one section.", "This edition changes {} sections."),
    under="Under {}",
    no_heading="In the manual",
    same_heading="Also",
    quoting={
        "warning": "{where}, take note that it now says: {text}",
        "value": "{where}, a value changed. It now says: {text}",
        "new_section": "There is a new section, {heading}: {text}",
        "added": "{where}, it now adds: {text}",
        "reworded": "{where}, it now says: {text}",
        "removed": "{where}, it no longer says: “{text}” That was removed.",
    },
    pointing={
        "warning": "{where}, a long warning changed. Please read it.",
        "new_section": "There is a new section, {heading}.",
        "added": "{where}, more changed than I can read out.",
        "removed": "{where}, more text was removed.",
        "removed_section": "The section {heading} was removed.",
    },
)

LANGUAGE = Language(
    "en",
    "English",
    voice="en_US-ljspeech-medium",
    analyze=_analyze,
    phrases=_PHRASES,
    news=_NEWS,
    vehicle=VEHICLE,
    emergencies=EMERGENCIES,
    counting=tuple(_COUNTING.split(", ")),
    question_words=(
        "what",
        "whats",
        "where",
        "wheres",
        "when",
        "which",
        "how",
        "why",
        "can",
        "is",
        "are",
        "do",
        "does",
        "should",
    ),
    exceptions=r"(?:However|But|Except|Unless|Otherwise)\b",
    unit_names={
        "day": "days",
        "week": "weeks",
        "month": "months",
        "ton": "tons tonne tonnes",
        "amp": "ampere amperes",
    },
    question_openings=tuple(_QUESTION_OPENINGS.split(",")),
)
