"""Classifying a transcript: whether it is meant for the guide, and whether it is complete."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto

from jumpseat.guide.dialogue.router import CONTROLS, EMERGENCIES, Route
from jumpseat.voice.asr.vocabulary import split_transcript

DEFAULT_WAKE_PHRASE = "hey jumpseat"

_WORD = re.compile(r"[\u4e00-\u9fff]|[\w']+")  # or one Chinese character
# A question that breaks off after one of these words is not over.
_INCOMPLETE_ENDING = re.compile(
    r"(?:\b(?:the|an|my|your|and|or|but|if|when|i|how|is|are|does|should|um|uh|er"
    r"|der|das|den|dem|eine[mnr]?|meine[mnr]?|und|oder|wenn|ich)\W*"
    r"|\b(?:a|to|of|for|with|die)[^\w?]*"  # "What is it for?" is whole
    r"|\.\.\.|[,…，-])$",
    re.IGNORECASE,
)
# Seconds of quiet that end a turn.
_AFTER_A_QUESTION, _AFTER_A_FRAGMENT = 0.45, 1.5
_WAKE_SIMILARITY = 0.78  # Whisper spells a name that it does not know as it sounds
_ECHO_SHARE = 0.8
_RESIDUE_WORDS = 4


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
    """The state of the conversation while an utterance was spoken."""

    wake_phrase: str | None  # None where no phrase opens the microphone
    accepts_questions: bool  # a question needs no wake phrase
    recently_answered: bool  # so "stop" and "next" need none
    playback_text: str  # what the guide was saying meanwhile
    prompted: bool = False  # by the button or the wake phrase, so even one word is a question


def classify_intent(heard: str, context: UtteranceContext, route: Callable[[str], Route]) -> Intent:
    """Decides whether `heard` is a question, a stop, the wake phrase alone, or to be ignored."""
    if not heard or _is_echo(heard, context.playback_text):
        return Intent(IntentKind.NOTHING)
    rest = strip_wake_phrase(heard, context.wake_phrase) if context.wake_phrase else None
    text, addressed = heard if rest is None else rest, context.accepts_questions or rest is not None
    if not text:
        return Intent(IntentKind.WAKE)
    if (routed := route(text)) in (*CONTROLS, *EMERGENCIES):
        meant = addressed or context.recently_answered
    else:
        residue = context.playback_text and not context.prompted and _is_echo_residue(text)
        meant = rest is not None or (addressed and not residue)
    kind = IntentKind.STOP if routed is Route.STOP else IntentKind.QUESTION
    return Intent(kind, text) if meant else Intent(IntentKind.NOTHING)


def choose_endpoint_seconds(intent: Intent) -> float:
    """Returns how much silence ends the turn: more if the question breaks off."""
    if intent.kind == IntentKind.QUESTION and _INCOMPLETE_ENDING.search(intent.text):
        return _AFTER_A_FRAGMENT
    return _AFTER_A_QUESTION


def strip_wake_phrase(heard: str, phrase: str) -> str | None:
    """Returns what follows the phrase, or None if no clause starts with something like it."""
    wanted = "".join(split_transcript(phrase))
    best, rest = _WAKE_SIMILARITY, None
    for clause in re.finditer(r"^|(?<=[.?!,。？！，])", heard):
        letters = ""
        for word in _WORD.finditer(heard, clause.start()):
            letters += word[0].lower()
            # In letters, "the car" is very like "hey car".
            if len(letters) > 2 * len(wanted) or (letters == "the" and wanted[:3] != "the"):
                break
            if (similarity := SequenceMatcher(None, letters, wanted).ratio()) > best:
                best, rest = similarity, heard[word.end() :]
    return rest and re.sub(r"^\W+", "", rest)


def _is_echo(heard: str, playback_text: str) -> bool:
    """Whether most of `heard` repeats runs of words that the guide was saying."""
    words = split_transcript(heard)
    runs = SequenceMatcher(
        None, words, split_transcript(playback_text), autojunk=False
    ).get_matching_blocks()
    return sum(run.size for run in runs if run.size > 1) >= _ECHO_SHARE * len(words)


def _is_echo_residue(text: str) -> bool:
    """Whether `text` may be residual echo, which can pass for a few words but hardly a question."""
    count = len(_WORD.findall(text))
    return count < 2 or (count <= _RESIDUE_WORDS and not text.endswith(("?", "？")))
