"""Compares the manuals of two bundles.

Their overlap is measured in shingles, which are runs of consecutive words. So a manual still
matches itself when its sentences are lightly edited, or another version of Jumpseat has read it.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_SHINGLE_WORDS = 4
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")  # Chinese has no spaces


@dataclass(frozen=True)
class ManualSentence:
    """A sentence of a manual, with the heading that it stands under."""

    heading: str
    text: str


class ManualText:
    """The sentences of a bundle's manual."""

    def __init__(self, passages: Path) -> None:
        self._sentences = list(_read_sentences(passages))
        self._shingles = {s for one in self._sentences for s in _make_shingles(one.text)}

    def measure_overlap(self, other: "ManualText") -> float:
        """Returns the share of their text that the two have in common: the Dice coefficient."""
        total = len(self._shingles) + len(other._shingles)
        return 2 * len(self._shingles & other._shingles) / total if total else 1

    def list_missing_from(self, other: "ManualText") -> list[ManualSentence]:
        """Returns the sentences that `other` does not have word for word under that heading."""
        theirs = set(other._sentences)
        return [one for one in dict.fromkeys(self._sentences) if one not in theirs]


def _read_sentences(passages: Path) -> Iterator[ManualSentence]:
    with passages.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, TypeError):  # a benchmark's bundle holds no manual
                section = json.loads(line)
                heading = "".join(section["headings"][-1:])
                yield from (ManualSentence(heading, row["text"]) for row in section["sentences"])


def _make_shingles(text: str) -> Iterator[tuple[str, ...]]:
    words = tuple(_WORD.findall(text.casefold()))
    return (
        words[at : at + _SHINGLE_WORDS] for at in range(max(len(words) - _SHINGLE_WORDS, 0) + 1)
    )
