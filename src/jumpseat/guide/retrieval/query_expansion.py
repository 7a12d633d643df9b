"""Putting a question into the manual's words: a driver's "boot" may be its "trunk"."""

import re
from collections.abc import Callable
from functools import cache

import Stemmer

from jumpseat.text.languages import LANGUAGES

_WORD = re.compile(r"\w+")
_PAUSE = re.compile(r"[,.;:?!]")
_LONGEST = 4  # words of an entry
_RARER = 4  # a word gives way to one that the manual uses this many times as often
# These mean something that their stems do not.
_WHOLE = frozenset(
    ("hazards", "brights", "shocks", "tracking", "tunes", "servicing", "fogged", "dashes")
)

_Stems = tuple[str, ...]


def same_words(text: str) -> str:
    """The text with one fixed wording for each thing that has several."""
    same, _ = _table()
    return _rewritten(text, lambda stems, said: same[stems][0] if stems in same else None)


def in_manuals_words(question: str, uses: Callable[[str], int]) -> str:
    """`uses` tells how often the manual has a wording."""
    same, looser = _table()

    def wording(stems: _Stems, said: str) -> str | None:
        if stems not in same and stems not in looser:
            return None
        equal, near = (max(table.get(stems, [said]), key=uses) for table in (same, looser))
        if uses(equal) > _RARER * uses(said):
            said = equal
        hint = near if uses(near) > _RARER * uses(said) else equal
        return f"{said} ({hint})" if uses(hint) > 2 * uses(said) else said

    return _rewritten(question, wording)


def _rewritten(text: str, wording: Callable[[_Stems, str], str | None]) -> str:
    """At each word, the longest entry wins."""
    words, stems = list(_WORD.finditer(text)), _stems(text)
    pieces, copied = [], 0
    for first, word in enumerate(words):
        for last in reversed(range(first, min(first + _LONGEST, len(words)))):
            said = text[word.start() : words[last].end()]
            whole = word.start() >= copied and not _PAUSE.search(said)
            if whole and (new := wording(stems[first : last + 1], said)):
                pieces += [text[copied : word.start()], new]
                copied = words[last].end()
    return "".join(pieces) + text[copied:]


def _stems(text: str) -> _Stems:
    words = [word.lower() for word in _WORD.findall(text)]
    stems = Stemmer.Stemmer("english", 0).stemWords(words)
    return tuple(
        word if word in _WHOLE or (before, word) == ("emergency", "braking") else stem
        for before, word, stem in zip(["", *words], words, stems, strict=False)
    )


@cache
def _table() -> tuple[dict[_Stems, list[str]], dict[_Stems, list[str]]]:
    same: dict[_Stems, list[str]] = {}
    looser: dict[_Stems, list[str]] = {}
    for line in LANGUAGES["en"].read_table("everyday.txt").splitlines():
        if line and not line.startswith("#"):
            said, _, written = line.partition(" > ")
            for entry in said.split(", "):
                table = looser if written else same
                table.setdefault(_stems(entry), []).extend((written or said).split(", "))
    return same, looser
