"""English synonyms, by which approved questions and the names of equipment are compared."""

import re
from functools import cache

import Stemmer

from jumpseat.text.languages import LANGUAGES

_WORD = re.compile(r"\w+")
_PAUSE = re.compile(r"[,.;:?!]")
_MAX_ENTRY_WORDS = 4
# These mean something that their stems do not.
_UNSTEMMED = frozenset(
    ("hazards", "brights", "shocks", "tracking", "tunes", "servicing", "fogged", "dashes")
)

_Stems = tuple[str, ...]


def normalize_synonyms(text: str) -> str:
    """Replaces each word or phrase that has synonyms with the canonical one, longest first."""
    words, stems = list(_WORD.finditer(text)), _stem_words(text)
    pieces, copied = [], 0
    for first, word in enumerate(words):
        for last in reversed(range(first, min(first + _MAX_ENTRY_WORDS, len(words)))):
            said = text[word.start() : words[last].end()]
            whole = word.start() >= copied and not _PAUSE.search(said)
            if whole and (new := _load_synonyms().get(stems[first : last + 1])):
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
def _load_synonyms() -> dict[_Stems, str]:
    """Returns the canonical wording of each entry, by its stems."""
    canonical: dict[_Stems, str] = {}
    for line in LANGUAGES["en"].read_table("synonyms.txt").splitlines():
        for entry in line.split(", ") if line and not line.startswith("#") else ():
            canonical.setdefault(_stem_words(entry), line.split(", ")[0])
    return canonical
