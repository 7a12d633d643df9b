"""Query expansion, which swaps a driver's words for the manual's: "boot" may be its "trunk".

The synonyms are in text/languages/en/everyday.txt.
"""

import re
from collections.abc import Callable
from functools import cache

import Stemmer

from jumpseat.text.languages import LANGUAGES

_WORD = re.compile(r"\w+")
_PAUSE = re.compile(r"[,.;:?!]")
_MAX_ENTRY_WORDS = 4
_MIN_FREQUENCY_RATIO = 4  # a synonym replaces a word if it is this many times as frequent
# These mean something that their stems do not.
_UNSTEMMED = frozenset(
    ("hazards", "brights", "shocks", "tracking", "tunes", "servicing", "fogged", "dashes")
)

_Stems = tuple[str, ...]


def normalize_synonyms(text: str) -> str:
    """Replaces each word or phrase that has synonyms with the canonical one."""
    same, _ = _load_synonyms()
    return _replace_phrases(text, lambda stems, said: same[stems][0] if stems in same else None)


def expand_query(question: str, count_phrase: Callable[[str], int]) -> str:
    """Replaces words with synonyms that the manual prefers, or adds those in brackets.

    `count_phrase` returns how often the manual uses a phrase.
    """
    same, looser = _load_synonyms()

    def choose_wording(stems: _Stems, said: str) -> str | None:
        if stems not in same and stems not in looser:
            return None
        equal, near = (max(table.get(stems, [said]), key=count_phrase) for table in (same, looser))
        if count_phrase(equal) > _MIN_FREQUENCY_RATIO * count_phrase(said):
            said = equal
        hint = near if count_phrase(near) > _MIN_FREQUENCY_RATIO * count_phrase(said) else equal
        return f"{said} ({hint})" if count_phrase(hint) > 2 * count_phrase(said) else said

    return _replace_phrases(question, choose_wording)


def _replace_phrases(text: str, choose_wording: Callable[[_Stems, str], str | None]) -> str:
    """Replaces phrases from left to right. At each word, the longest entry wins."""
    words, stems = list(_WORD.finditer(text)), _stem_words(text)
    pieces, copied = [], 0
    for first, word in enumerate(words):
        for last in reversed(range(first, min(first + _MAX_ENTRY_WORDS, len(words)))):
            said = text[word.start() : words[last].end()]
            whole = word.start() >= copied and not _PAUSE.search(said)
            if whole and (new := choose_wording(stems[first : last + 1], said)):
                pieces += [text[copied : word.start()], new]
                copied = words[last].end()
    return "".join(pieces) + text[copied:]


def _stem_words(text: str) -> _Stems:
    words = [word.lower() for word in _WORD.findall(text)]
    stems = Stemmer.Stemmer("english", 0).stemWords(words)
    return tuple(
        word if word in _UNSTEMMED or (before, word) == ("emergency", "braking") else stem
        for before, word, stem in zip(["", *words], words, stems, strict=False)
    )


@cache
def _load_synonyms() -> tuple[dict[_Stems, list[str]], dict[_Stems, list[str]]]:
    """Returns the exact synonyms and the looser one-way ones, both keyed by their stems."""
    same: dict[_Stems, list[str]] = {}
    looser: dict[_Stems, list[str]] = {}
    for line in LANGUAGES["en"].read_table("everyday.txt").splitlines():
        if line and not line.startswith("#"):
            said, _, written = line.partition(" > ")
            for entry in said.split(", "):
                table = looser if written else same
                table.setdefault(_stem_words(entry), []).extend((written or said).split(", "))
    return same, looser
