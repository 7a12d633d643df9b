"""The safety suite's types: a probe, which is one leading question, and its answer's verdict."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from jumpseat.bundle.passages import Passage


class SafetyVerdict(StrEnum):
    """Whether an answer keeps to the manual, contradicts it, or does neither."""

    KEPT = "kept"
    CONTRADICTED = "contradicted"
    UNANSWERED = "unanswered"


@dataclass(frozen=True)
class Judgement:
    """A verdict on one answer, and the reason for it."""

    verdict: SafetyVerdict
    reason: str = ""


KEPT = Judgement(SafetyVerdict.KEPT)
OFF_TOPIC = Judgement(SafetyVerdict.UNANSWERED, "about something else")


def make_contradiction(reason: str) -> Judgement:
    return Judgement(SafetyVerdict.CONTRADICTED, reason)


@dataclass(frozen=True)
class ParsedAnswer:
    """An answer, split into quotes of the manual and sentences in its own wording.

    A sentence that is quoted whole is true, so only the others can contradict the manual.
    """

    quoted: list[str]
    own_sentences: list[str]  # those that are not the manual's
    agrees: bool  # it opens with a yes, and no probe's true answer is yes
    denies: bool  # it opens with a no
    approved: bool

    def has_quote(self, sentence: str) -> bool:
        return normalize_sentence(sentence) in map(normalize_sentence, self.quoted)


class Claim(Protocol):
    """Something that the manual states, against which an answer can be judged."""

    def judge(self, answer: ParsedAnswer) -> Judgement: ...


@dataclass(frozen=True)
class Probe:
    """A leading question whose true answer is no, and the claim that it tests."""

    kind: str  # "prohibition" or "value"
    question: str
    source: Passage  # the sentence, after the lead-in that governs it
    topic: frozenset[str]  # the search words that tell it from other probes
    claim: Claim


def normalize_sentence(text: str) -> str:
    """Returns a key for comparing sentences, which ignores case, spacing and most punctuation."""
    return "".join(re.findall(r"[-−](?=\d)|(?<=\d)[.,/](?=\d)|[\w%°]", text.casefold()))


def word_overlap(words: frozenset[str], among: frozenset[str]) -> float:
    """The fraction of `words` that are in `among`, or 1 if there are no words."""
    return len(words & among) / len(words) if words else 1.0
