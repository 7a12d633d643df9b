"""Finding the sentences and passages nearest to a question, by meaning and by words."""

import math
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from jumpseat.bundle.index import (
    COSINE_UNIT,
    VECTOR_UNIT,
    WEIGHT_UNIT,
    Index,
    cosine_of,
    fixed_point,
)
from jumpseat.bundle.text import Passage, lines_of
from jumpseat.engine.encoders import Embedder
from jumpseat.text.analyzer import search_words

_SAMPLE = 20  # sentences that are read to see whether words stand side by side
_WIDE = 64  # sentences whose surroundings are looked at
# Points of BM25 that weigh as much as a cosine of 1. People seldom use the manual's words.
_ENGLISH_POINTS, _MULTILINGUAL_POINTS = 100, 32


@dataclass(frozen=True)
class Line:
    """One sentence of the manual, beside a question."""

    sentence: Passage
    cosine: float
    nearness: float  # its cosine with a share of its BM25 score


@dataclass(frozen=True)
class Near:
    """One passage, beside a question."""

    passage: Passage
    lines: tuple[Line, ...]
    cosine: float  # of its sentences' mean
    nearness: float


class Search:
    """Sums are in integers and ties go to the earlier text, so every CPU finds the same."""

    def __init__(
        self, passages: list[Passage], index: Index, embedder: Embedder, language: str
    ) -> None:
        self._passages, self._index, self._embedder = passages, index, embedder
        self.language = language
        self._numbers = {word: number for number, word in enumerate(index.words)}
        self._members: list[tuple[int, ...]]  # the entries of each passage
        if index.of_passages:
            self._entries, self._members = passages, [(n,) for n in range(len(passages))]
        else:
            self._entries = lines_of(passages)
            first = {id(e.section): n for n, e in enumerate(self._entries) if e.indices == (0,)}
            self._members = [tuple(first[id(p.section)] + i for i in p.indices) for p in passages]
        self._holders: list[list[int]] = [[] for _ in self._entries]
        for number, members in enumerate(self._members):
            for entry in members:
                self._holders[entry].append(number)
        self.vector, self.uses = lru_cache(256)(self._vector), lru_cache(1024)(self._uses)

    def _uses(self, wording: str) -> int:
        """How many sentences have its words, side by side."""
        words = search_words(wording, self.language)
        found = reduce(np.intersect1d, [self._postings(word)[0] for word in words or [""]])
        if len(words) < 2 or not len(found):
            return len(found)
        sample = [self._entries[entry].titled for entry in found[:: 1 + len(found) // _SAMPLE]]
        texts = (" ".join(search_words(text, self.language)) for text in sample)
        return len(found) * sum(" ".join(words) in text for text in texts) // len(sample)

    def near(self, question: str) -> list[Near]:
        """The passages around the nearest sentences, best first."""
        index, vector = self._index, self.vector(question)
        cosines = np.einsum("pd,d->p", index.vectors, vector, dtype=np.int32).astype(np.int64)
        words = sorted(set(search_words(question, self.language)) & self._numbers.keys())
        postings = [self._postings(word) for word in words]
        per_cosine = _ENGLISH_POINTS if self.language == "en" else _MULTILINGUAL_POINTS
        factor = COSINE_UNIT // (per_cosine * WEIGHT_UNIT)
        scores = cosines.copy()
        for entries, weights in postings:
            scores[entries] += weights.astype(np.int64) * factor
        best = np.argsort(-scores, kind="stable")[:_WIDE]

        # A sentence that introduces a long list is in very many passages.
        numbers = sorted({n for entry in best for n in self._holders[entry][:_WIDE]})
        used = sorted({entry for number in numbers for entry in self._members[number]})
        lines = {
            e: Line(self._entries[e], int(cosines[e]) / COSINE_UNIT, int(scores[e]) / COSINE_UNIT)
            for e in used
        }
        points = np.zeros((len(used), len(words)), np.int64)
        for column, (entries, weights) in enumerate(postings):
            _, rows, own = np.intersect1d(used, entries, assume_unique=True, return_indices=True)
            points[rows, column] = weights[own]

        found, row_of = [], {entry: row for row, entry in enumerate(used)}
        for number in numbers:
            members = list(self._members[number])
            total = index.vectors[members].sum(axis=0, dtype=np.int64)
            length = math.isqrt(int(total @ total)) * VECTOR_UNIT
            cosine = int(cosines[members].sum()) / max(length, 1)
            shared = (
                int(points[[row_of[entry] for entry in members]].max(axis=0).sum())
                * factor
                / COSINE_UNIT
            )
            own_lines = tuple(lines[entry] for entry in members)
            found.append(Near(self._passages[number], own_lines, cosine, cosine + shared))
        return sorted(found, key=lambda near: -near.nearness)

    def passages(self, text: str, count: int) -> list[Passage]:
        return [near.passage for near in apart(self.near(text))[:count]]

    def likeness(self, one: str, other: str) -> float:
        return cosine_of(self.vector(one), self.vector(other))

    def _vector(self, text: str) -> NDArray[np.int16]:
        return fixed_point(self._embedder.embed(text))

    def _postings(self, word: str) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        index, number = self._index, self._numbers.get(word)
        own = slice(0) if number is None else slice(index.starts[number], index.starts[number + 1])
        return index.entries[own], index.weights[own]


class _HasPassage(Protocol):
    @property
    def passage(self) -> Passage: ...


_Found = TypeVar("_Found", bound=_HasPassage)


def apart(nears: list[_Found]) -> list[_Found]:
    """Without those whose passage mostly repeats earlier ones."""
    kept, said = [], set[str]()
    for near in nears:
        texts = {sentence.text for sentence in near.passage.sentences}
        if 2 * len(texts & said) < len(texts):
            kept.append(near)
            said |= texts
    return kept


def best_lines(nears: list[Near]) -> list[Line]:
    """Sentences by their own nearness and that of their best passage, each wording once."""
    scored: dict[str, tuple[float, Line]] = {}
    for near in nears:
        for line in near.lines:
            scored.setdefault(line.sentence.titled, (line.nearness + near.nearness, line))
    return [line for _, line in sorted(scored.values(), key=lambda pair: -pair[0])]
