"""Hybrid search: finds the units nearest to a question, by meaning and by words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, count

import numpy as np
from numpy.typing import NDArray

from jumpseat.bundle.index import COSINE_UNIT, WEIGHT_UNIT, SearchIndex, to_fixed_point
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.passages import Passage, Section, list_sections
from jumpseat.bundle.ranking import read_ranking
from jumpseat.bundle.units.storage import read_manual_part
from jumpseat.bundle.units.unit import Unit
from jumpseat.engine.encoders import Embedder
from jumpseat.text.analyzer import search_words

_FROM_SECTION_UNDER_WAY = 4  # hits, beyond the best of the whole manual


@dataclass(frozen=True)
class SearchHit:
    """A unit, with its scores for a question."""

    unit: Unit
    cosine: float
    bm25: float
    question_cosine: float  # of the nearest of its likely questions, or 0


class HybridSearch:
    """Searches one index. Sums are in integers and ties go to the earlier unit, on every CPU.

    A unit scores as the best of its entries. In format 3 those are its own text and then its
    likely questions. `old_passages` are given for formats 1 and 2, whose entries are those
    passages, or their sentences.
    """

    def __init__(
        self,
        units: list[Unit],
        index: SearchIndex,
        embedder: Embedder,
        language: str,
        bm25_per_cosine: int,
        old_passages: Sequence[Passage] = (),
    ) -> None:
        self.units, self.language = units, language
        self._index, self._embedder = index, embedder
        self._bm25_factor = COSINE_UNIT // (bm25_per_cosine * WEIGHT_UNIT)
        self._word_ids = {word: number for number, word in enumerate(index.words)}
        if old_passages:
            members = _map_old_entries(units, old_passages, index.of_passages)
        else:
            entries = count()
            members = [[next(entries) for _ in range(1 + len(u.questions))] for u in units]
        self._entries = np.array([entry for own in members for entry in own])
        self._starts = np.array([0, *accumulate(map(len, members))])
        self._places: dict[int, list[int]] = defaultdict(list)
        for number, unit in enumerate(units):
            self._places[id(unit.section)].append(number)
        self.embed = lru_cache(256)(self._embed)

    @classmethod
    def open(
        cls, bundle: Bundle, threads: int | None, kernels: str | None, embedder: Embedder
    ) -> "HybridSearch":
        """`embedder` is the bundle's general one, which serves if it has none for search."""
        if bundle.has(Part.SEARCH_EMBEDDER):
            embedder = Embedder(bundle.path(Part.SEARCH_EMBEDDER), threads, kernels)
        units, old_passages = read_manual_part(bundle)
        return cls(
            units,
            SearchIndex.read(bundle.path(Part.INDEX)),
            embedder,
            bundle.manifest.language,
            read_ranking(bundle).bm25_per_cosine,
            old_passages,
        )

    def find_hits(self, query: str, limit: int, section: Section | None = None) -> list[SearchHit]:
        """Returns the best units, each wording once, and then a few of `section`'s."""
        vectors = self._index.vectors
        cosines = np.einsum("ed,d->e", vectors, self.embed(query), dtype=np.int32)[self._entries]
        points = self._score_words(query)[self._entries]
        scores = np.maximum.reduceat(cosines + points * self._bm25_factor, self._starts[:-1])
        best: dict[str, int] = {}
        for number in np.argsort(-scores, kind="stable")[: 4 * limit].tolist():
            if len(best) < limit:
                best.setdefault(self.units[number].search_text, number)
        nearby = sorted(self._places[id(section)], key=lambda n: -scores[n]) if section else []
        hits = []
        for number in dict.fromkeys([*best.values(), *nearby[:_FROM_SECTION_UNDER_WAY]]):
            unit, (start, end) = self.units[number], self._starts[number : number + 2]
            split = end - len(unit.questions)
            hits.append(
                SearchHit(
                    unit,
                    int(cosines[start:split].max()) / COSINE_UNIT,
                    int(points[start:split].max()) / WEIGHT_UNIT,
                    int(cosines[split:end].max(initial=0)) / COSINE_UNIT,
                )
            )
        return hits

    def top_passages(self, text: str, limit: int) -> list[Passage]:
        """Returns the best facts, rules and indicators for a text."""
        return [hit.unit for hit in self.find_hits(text, limit) if not hit.unit.steps]

    def list_units(self, section: Section) -> list[Unit]:
        return [self.units[number] for number in self._places[id(section)]]

    def _embed(self, text: str) -> NDArray[np.int16]:
        return to_fixed_point(self._embedder.embed(text))

    def _score_words(self, query: str) -> NDArray[np.int64]:
        index, points = self._index, np.zeros(len(self._index.vectors), np.int64)
        for word in set(search_words(query, self.language)) & self._word_ids.keys():
            postings = slice(*index.starts[self._word_ids[word] :][:2])
            points[index.entries[postings]] += index.weights[postings]
        return points


def _map_old_entries(
    units: list[Unit], passages: Sequence[Passage], of_passages: bool
) -> list[list[int]]:
    """Returns, for each unit, the entries of an older index that hold its own sentences."""
    holders = defaultdict(list)
    if of_passages:
        for entry, passage in enumerate(passages):
            for at in passage.indices:
                holders[id(passage.section), at].append(entry)
    else:
        places = ((id(s), at) for s in list_sections(passages) for at in range(len(s.sentences)))
        holders.update((place, [entry]) for entry, place in enumerate(places))

    def find_entries(unit: Unit) -> list[int]:
        own = [step[0] for step in unit.steps] or [unit.anchor]
        # Format 1 has no entry for a lead-in that nothing follows.
        return [entry for at in own for entry in holders[id(unit.section), at]] or [0]

    return list(map(find_entries, units))
