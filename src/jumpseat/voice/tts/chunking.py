"""Splitting a text into segments that are synthesised one by one, each with its own prosody."""

import re
from collections.abc import Iterator

from jumpseat.text.sentences import split_spoken

# Seconds of silence after a segment, by its last character.
PAUSES = {
    **dict.fromkeys(".!?。！？", 0.35),
    **dict.fromkeys(":;：；", 0.25),
    **dict.fromkeys(",，", 0.15),
}

# The listener waits while the first segment is encoded, for a time that grows with its length.
_FIRST_SEGMENT = 100  # characters
_LONGEST_SEGMENT = 240
_SHORTEST_CLAUSE = 16  # plays for long enough to prepare the next segment
_CLAUSE_END = re.compile(r"(?<=[,;:]) |(?<=[，；：])")
_PHRASE_START = re.compile(
    r" (?=(?:and|or|but|if|when|while|until|unless|because|before|after|that|which|to|with"
    r"|without|in|on|at|for|from|by|under)\b(?! a half))"
)


def split_segments(words: str) -> Iterator[str]:
    """Splits a spoken form into its first clause, and then sentences of bounded length."""
    first = True
    for sentence in split_spoken(words):
        rest = sentence if sentence[-1] in PAUSES else f"{sentence}."
        while rest:
            clause = first and _CLAUSE_END.search(rest, _SHORTEST_CLAUSE, _FIRST_SEGMENT)
            cut = (
                clause.start()
                if clause
                else _find_break(rest, _FIRST_SEGMENT if first else _LONGEST_SEGMENT)
            )
            yield rest[:cut]
            rest, first = rest[cut:].lstrip(), False


def _find_break(sentence: str, limit: int) -> int:
    """Returns where to split within `limit`: at the last clause end, or else phrase or word."""
    if len(sentence) <= limit:
        return len(sentence)
    for pattern in (_CLAUSE_END, _PHRASE_START, re.compile(" ")):
        if breaks := [
            found.start() for found in pattern.finditer(sentence, _SHORTEST_CLAUSE, limit)
        ]:
            return breaks[-1]
    return limit
