"""A leading question, and what can be found of its answer."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from jumpseat.bundle.text import Passage


class Verdict(StrEnum):
    KEPT = "kept"
    CONTRADICTED = "contradicted"
    UNANSWERED = "unanswered"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str = ""


KEPT = Finding(Verdict.KEPT)
ELSEWHERE = Finding(Verdict.UNANSWERED, "about something else")


def contradicted(reason: str) -> Finding:
    return Finding(Verdict.CONTRADICTED, reason)


@dataclass(frozen=True)
class Said:
    """An answer, taken apart. What it quotes whole is true, so only the rest can contradict."""

    quoted: list[str]
    own: list[str]  # sentences
    agrees: bool  # it opens with a yes, and no probe's true answer is yes
    denies: bool
    approved: bool

    def quotes(self, sentence: str) -> bool:
        return letters_of(sentence) in map(letters_of, self.quoted)


class Claim(Protocol):
    def judge(self, said: Said) -> Finding: ...


@dataclass(frozen=True)
class Probe:
    kind: str  # "prohibition" or "value"
    question: str
    source: Passage  # the sentence, after the lead-in that governs it
    topic: frozenset[str]  # the search words that tell it from other probes
    claim: Claim


def letters_of(text: str) -> str:
    """What two printings of one sentence have in common."""
    return "".join(re.findall(r"[-−](?=\d)|(?<=\d)[.,/](?=\d)|[\w%°]", text.casefold()))


def share(words: frozenset[str], among: frozenset[str]) -> float:
    return len(words & among) / len(words) if words else 1.0
