"""Finding the approved question that means the same as the one asked."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from jumpseat.bundle.approved import Approved
from jumpseat.bundle.index import VECTOR_UNIT
from jumpseat.engine.encoders import Embedder, Reranker
from jumpseat.guide.answer import Source


def sources_of(entry: Approved) -> list[Source]:
    places = (
        Source(g.file, page, " > ".join(g.headings)) for g in entry.grounds for page in g.pages
    )
    return list(dict.fromkeys(places))


class ApprovedAnswers:
    def __init__(
        self, entries: Sequence[Approved], embedder: Embedder, reranker: Reranker, language: str
    ) -> None:
        self._entries = entries
        self._vectors = np.array([np.frombuffer(entry.vector, "<i2") for entry in entries])

    def match(self, question: str, vector: NDArray[np.int16]) -> Approved | None:
        if not self._entries:
            return None
        scores = np.einsum("pd,d->p", self._vectors, vector, dtype=np.int32)
        best = self._entries[int(scores.argmax())]
        return best if scores.max() > 0.9 * VECTOR_UNIT**2 and not best.held else None
