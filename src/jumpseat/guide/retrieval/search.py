"""Hybrid search over the manual's sentences and passages, by embedding cosine and BM25."""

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
    SearchIndex,
    cosine_similarity,
    to_fixed_point,
)
from jumpseat.bundle.passages import Passage, as_single_sentences
from jumpseat.engine.encoders import Embedder
from jumpseat.text.analyzer import search_words

_PHRASE_SAMPLE = 20  # sentences that are checked for a phrase's words being adjacent
_TOP_K = 64  # sentences whose passages are scored
# Points of BM25 that weigh as much as a cosine of 1. People seldom use the manual's words.
_ENGLISH_POINTS, _MULTILINGUAL_POINTS = 100, 32


@dataclass(frozen=True)
class SentenceHit:
    """One sentence of the manual, with its search scores for a query."""

    sentence: Passage
    cosine: float
    hybrid_score: float  # its cosine plus its scaled BM25 score


@dataclass(frozen=True)
class PassageHit:
    """One passage, with its search scores for a query and those of its sentences."""

    passage: Passage
    sentence_hits: tuple[SentenceHit, ...]
    cosine: float  # of the mean of its sentences' embeddings
    hybrid_score: float


class HybridSearch:
    """Searches one bundle's index.

    Sums are in integers and ties go to the earlier text, so every CPU gives the same results.
    """

    def __init__(
        self, passages: list[Passage], index: SearchIndex, embedder: Embedder, language: str
    ) -> None:
        self._passages, self._index, self._embedder = passages, index, embedder
        self.language = language
        self._term_ids = {word: number for number, word in enumerate(index.words)}
        self._entries_by_passage: list[tuple[int, ...]]
        if index.of_passages:
            self._entries, self._entries_by_passage = passages, [(n,) for n in range(len(passages))]
        else:
            self._entries = as_single_sentences(passages)
            first = {id(e.section): n for n, e in enumerate(self._entries) if e.indices == (0,)}
            self._entries_by_passage = [
                tuple(first[id(p.section)] + i for i in p.indices) for p in passages
            ]
        self._passages_by_entry: list[list[int]] = [[] for _ in self._entries]
        for number, members in enumerate(self._entries_by_passage):
            for entry in members:
                self._passages_by_entry[entry].append(number)
        self.embed = lru_cache(256)(self._embed)
        self.count_phrase = lru_cache(1024)(self._count_phrase)

    def _count_phrase(self, phrase: str) -> int:
        """Returns how many sentences contain the phrase, estimated from a sample."""
        words = search_words(phrase, self.language)
        found = reduce(np.intersect1d, [self._get_postings(word)[0] for word in words or [""]])
        if len(words) < 2 or not len(found):
            return len(found)
        sample = [
            self._entries[entry].search_text for entry in found[:: 1 + len(found) // _PHRASE_SAMPLE]
        ]
        texts = (" ".join(search_words(text, self.language)) for text in sample)
        return len(found) * sum(" ".join(words) in text for text in texts) // len(sample)

    def find_hits(self, question: str) -> list[PassageHit]:
        """Returns the passages that contain the top-scoring sentences, best first."""
        index, vector = self._index, self.embed(question)
        cosines = np.einsum("pd,d->p", index.vectors, vector, dtype=np.int32).astype(np.int64)
        words = sorted(set(search_words(question, self.language)) & self._term_ids.keys())
        postings = [self._get_postings(word) for word in words]
        per_cosine = _ENGLISH_POINTS if self.language == "en" else _MULTILINGUAL_POINTS
        factor = COSINE_UNIT // (per_cosine * WEIGHT_UNIT)
        scores = cosines.copy()
        for entries, weights in postings:
            scores[entries] += weights.astype(np.int64) * factor
        best = np.argsort(-scores, kind="stable")[:_TOP_K]

        # A sentence that introduces a long list is in very many passages.
        numbers = sorted({n for entry in best for n in self._passages_by_entry[entry][:_TOP_K]})
        used = sorted({entry for number in numbers for entry in self._entries_by_passage[number]})
        sentence_hits = {
            e: SentenceHit(
                self._entries[e], int(cosines[e]) / COSINE_UNIT, int(scores[e]) / COSINE_UNIT
            )
            for e in used
        }
        points = np.zeros((len(used), len(words)), np.int64)
        for column, (entries, weights) in enumerate(postings):
            _, rows, own = np.intersect1d(used, entries, assume_unique=True, return_indices=True)
            points[rows, column] = weights[own]

        found, row_of = [], {entry: row for row, entry in enumerate(used)}
        for number in numbers:
            members = list(self._entries_by_passage[number])
            total = index.vectors[members].sum(axis=0, dtype=np.int64)
            length = math.isqrt(int(total @ total)) * VECTOR_UNIT
            cosine = int(cosines[members].sum()) / max(length, 1)
            bm25 = (
                int(points[[row_of[entry] for entry in members]].max(axis=0).sum())
                * factor
                / COSINE_UNIT
            )
            own_hits = tuple(sentence_hits[entry] for entry in members)
            found.append(PassageHit(self._passages[number], own_hits, cosine, cosine + bm25))
        return sorted(found, key=lambda hit: -hit.hybrid_score)

    def top_passages(self, text: str, count: int) -> list[Passage]:
        """Returns the best `count` passages for a text, without near duplicates."""
        return [hit.passage for hit in deduplicate(self.find_hits(text))[:count]]

    def similarity(self, one: str, other: str) -> float:
        """Returns the cosine similarity of two texts' embeddings."""
        return cosine_similarity(self.embed(one), self.embed(other))

    def _embed(self, text: str) -> NDArray[np.int16]:
        return to_fixed_point(self._embedder.embed(text))

    def _get_postings(self, word: str) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Returns the entries that contain a search term, and its BM25 weight in each."""
        index, number = self._index, self._term_ids.get(word)
        own = slice(0) if number is None else slice(index.starts[number], index.starts[number + 1])
        return index.entries[own], index.weights[own]


class _HasPassage(Protocol):
    """A search hit or a ranked candidate."""

    @property
    def passage(self) -> Passage: ...


_Hit = TypeVar("_Hit", bound=_HasPassage)


def deduplicate(hits: list[_Hit]) -> list[_Hit]:
    """Drops each hit of which at least half the sentences are in the hits kept before it."""
    kept, seen = [], set[str]()
    for hit in hits:
        texts = {sentence.text for sentence in hit.passage.sentences}
        if 2 * len(texts & seen) < len(texts):
            kept.append(hit)
            seen |= texts
    return kept


def rank_sentences(hits: list[PassageHit]) -> list[SentenceHit]:
    """Sorts the distinct sentences by their own hybrid score plus that of their best passage."""
    scored: dict[str, tuple[float, SentenceHit]] = {}
    for hit in hits:
        for sentence_hit in hit.sentence_hits:
            scored.setdefault(
                sentence_hit.sentence.search_text,
                (sentence_hit.hybrid_score + hit.hybrid_score, sentence_hit),
            )
    return [sentence_hit for _, sentence_hit in sorted(scored.values(), key=lambda pair: -pair[0])]
