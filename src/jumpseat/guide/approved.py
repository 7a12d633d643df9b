"""Finding the approved question that means the same as the one asked."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from jumpseat.bundle.approved import Approved
from jumpseat.bundle.index import VECTOR_UNIT, fixed_point
from jumpseat.engine.encoders import Embedder
from jumpseat.guide.answer import Source
from jumpseat.guide.gist import gist_of
from jumpseat.guide.sameness import MOST_DOUBT, difference, doubt

_ONE = VECTOR_UNIT**2
_SHORTLIST = 24
_MOST_WEIGHED = 3  # each costs an embedding for every word in which it differs
_LEAST_COSINE = 0.3
_LEAST_COSINE_OF_SAME_TERMS = 0.1
_REMEMBERED = 4096


def sources_of(entry: Approved) -> list[Source]:
    places = (
        Source(ground.file, page, " > ".join(ground.headings))
        for ground in entry.grounds
        for page in ground.pages
    )
    return list(dict.fromkeys(places))


class ApprovedAnswers:
    def __init__(self, entries: Sequence[Approved], embedder: Embedder, *rest) -> None:
        language = rest[-1]
        self._entries, self._language = entries, language
        self._vectors = np.array([np.frombuffer(entry.vector, "<i2") for entry in entries])
        self._verbatim = {entry.question: entry for entry in entries}
        self._with_number: dict[str, list[int]] = defaultdict(list)
        for at, entry in enumerate(entries):
            for number in set(re.findall(r"\d+", entry.question)):
                self._with_number[number].append(at)
        self._gist = lru_cache(_REMEMBERED)(partial(gist_of, language=language))
        self._embed = lru_cache(_REMEMBERED)(lambda word: fixed_point(embedder.embed(word)))
        if entries:
            self._gist(entries[0].question)  # compiles the lexicon before anyone waits for it

    def match(self, question: str, vector: NDArray[np.int16]) -> Approved | None:
        """`vector` is the question's. A held answer still competes, so that no twin stands in."""
        if not self._entries:
            return None
        entry = self._verbatim.get(question) or self._paraphrased(question, vector)
        return entry if entry and not entry.held else None

    def _paraphrased(self, question: str, vector: NDArray[np.int16]) -> Approved | None:
        asked = gist_of(question, self._language)
        weighed: list[tuple[float, int]] = []
        for at, cosine in self._shortlist(question, vector):
            entry = self._entries[at]
            found = difference(asked, self._gist(entry.question), partial(self._gist, entry.answer))
            if not found or not asked.terms:
                continue
            if not found.unanswered and not found.missing:
                weighed.append((-cosine, at))
            # The multilingual embedder cannot tell one part's name from another's.
            elif (
                cosine >= _LEAST_COSINE
                and len(weighed) < _MOST_WEIGHED
                and not (found.swaps_a_noun and self._language != "en")
            ):
                towards = vector.astype(np.int64) - self._vectors[at]
                own = doubt(found, partial(self._lean, towards))
                weighed.append((own if own > MOST_DOUBT else own - cosine / 2, at))
        least, at = min(weighed, default=(1.0, 0))
        return self._entries[at] if least <= MOST_DOUBT else None

    def _lean(self, towards: NDArray[np.int64], word: str) -> float:
        return int(self._embed(word) @ towards) / _ONE

    def _shortlist(self, question: str, vector: NDArray[np.int16]) -> list[tuple[int, float]]:
        """Ids with their cosines. An embedding hardly tells error 17 from error 71."""
        cosines = np.einsum("ad,d->a", self._vectors, vector, dtype=np.int32).astype(np.int64)
        ranks = cosines.copy()
        for number in set(re.findall(r"\d+", question)) & self._with_number.keys():
            ranks[self._with_number[number]] += _ONE // 4
        best = np.argsort(-ranks, kind="stable")[:_SHORTLIST].tolist()
        near = ((at, int(cosines[at]) / _ONE) for at in best)
        return [(at, cosine) for at, cosine in near if cosine >= _LEAST_COSINE_OF_SAME_TERMS]
