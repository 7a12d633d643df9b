"""What a transcript means for the conversation: these are decisions over text alone."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto

from jumpseat.guide.dialogue.controls import Request, request_in
from jumpseat.voice.asr.vocabulary import words_of

USUAL_WAKE_PHRASE = "hey jumpseat"

_WORD = re.compile(r"[\u4e00-\u9fff]|[\w']+")  # or one Chinese character
# A question that breaks off after one of these words is not over.
_DANGLING = re.compile(
    r"(?:\b(?:the|an|my|your|and|or|but|if|when|i|how|is|are|does|should|um|uh|er"
    r"|der|das|den|dem|eine[mnr]?|meine[mnr]?|und|oder|wenn|ich)\W*"
    r"|\b(?:a|to|of|for|with|die)[^\w?]*"  # "What is it for?" is whole
    r"|\.\.\.|[,…，-])$",
    re.IGNORECASE,
)
# Seconds of quiet that end a turn.
_AFTER_A_QUESTION, _AFTER_A_FRAGMENT = 0.45, 1.5
_WAKE_LIKENESS = 0.78  # Whisper spells a name that it does not know as it sounds
_ECHO_SHARE = 0.8
_SCRAP_WORDS = 4


class IntentKind(Enum):
    """What an utterance asks of the guide."""

    NOTHING = auto()  # noise, the guide's own words, or talk that is not meant for it
    WAKE = auto()  # the wake phrase alone
    STOP = auto()
    QUESTION = auto()


@dataclass(frozen=True)
class Intent:
    """The meaning of a transcript, and its text without any wake phrase."""

    kind: IntentKind
    text: str = ""


@dataclass(frozen=True)
class UtteranceContext:
    """How things stood while the words were said."""

    wake_phrase: str | None  # None where no phrase opens the microphone
    attending: bool  # a question needs no wake phrase
    answered: bool  # lately, so that "stop" and "next" need none
    saying: str  # what the guide was saying meanwhile
    called: bool = False  # by the button or the phrase, so even one word is a question


def classify_intent(heard: str, context: UtteranceContext) -> Intent:
    if not heard or _is_echo(heard, context.saying):
        return Intent(IntentKind.NOTHING)
    rest = after_phrase(heard, context.wake_phrase) if context.wake_phrase else None
    text, addressed = heard if rest is None else rest, context.attending or rest is not None
    if not text:
        return Intent(IntentKind.WAKE)
    if request := request_in(text):
        meant = addressed or context.answered
    else:
        scrap = context.saying and not context.called and _is_scrap(text)
        meant = rest is not None or (addressed and not scrap)
    kind = IntentKind.STOP if request == Request.STOP else IntentKind.QUESTION
    return Intent(kind, text) if meant else Intent(IntentKind.NOTHING)


def endpoint_seconds(intent: Intent) -> float:
    if intent.kind == IntentKind.QUESTION and _DANGLING.search(intent.text):
        return _AFTER_A_FRAGMENT
    return _AFTER_A_QUESTION


def after_phrase(heard: str, phrase: str) -> str | None:
    """What follows the phrase, or None if it was not said. It must start a clause."""
    wanted = "".join(words_of(phrase))
    best, rest = _WAKE_LIKENESS, None
    for clause in re.finditer(r"^|(?<=[.?!,。？！，])", heard):
        letters = ""
        for word in _WORD.finditer(heard, clause.start()):
            letters += word[0].lower()
            # In letters, "the car" is very like "hey car".
            if len(letters) > 2 * len(wanted) or (letters == "the" and wanted[:3] != "the"):
                break
            if (likeness := SequenceMatcher(None, letters, wanted).ratio()) > best:
                best, rest = likeness, heard[word.end() :]
    return rest and re.sub(r"^\W+", "", rest)


def _is_echo(heard: str, saying: str) -> bool:
    words = words_of(heard)
    runs = SequenceMatcher(None, words, words_of(saying), autojunk=False).get_matching_blocks()
    return sum(run.size for run in runs if run.size > 1) >= _ECHO_SHARE * len(words)


def _is_scrap(text: str) -> bool:
    """What is left of an echo can pass for a few words, but hardly for a question."""
    count = len(_WORD.findall(text))
    return count < 2 or (count <= _SCRAP_WORDS and not text.endswith(("?", "？")))
