"""Builds a bundle's search index: BM25 weights and embeddings, both stored as integers."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bm25s
import numpy as np
from numpy.typing import NDArray

from jumpseat.bundle.index import WEIGHT_UNIT, SearchIndex, to_fixed_point
from jumpseat.bundle.units.unit import Unit
from jumpseat.engine.encoders import Embedder
from jumpseat.progress import Progress
from jumpseat.text.analyzer import search_words


def make_index(
    units: list[Unit], embedder: Path, language: str, threads: int, progress: Progress
) -> SearchIndex:
    texts = [text for unit in units for text in (unit.search_text, *unit.questions)]
    # Numbering the words here keeps the index the same from run to run.
    word_ids = {"": 0}
    documents = [
        [word_ids.setdefault(word, len(word_ids)) for word in search_words(text, language)] or [0]
        for text in texts
    ]
    bm25 = bm25s.BM25(k1=1.2, b=0.6)
    bm25.index((documents, word_ids), show_progress=False)
    return SearchIndex(
        vectors=_embed_all(texts, embedder, threads, progress),
        words=list(word_ids),
        starts=bm25.scores["indptr"].astype(np.int32),
        entries=bm25.scores["indices"].astype(np.int32),
        weights=np.rint(bm25.scores["data"] * WEIGHT_UNIT).astype(np.int32),
    )


def _embed_all(
    texts: list[str], model: Path, threads: int, progress: Progress
) -> NDArray[np.int16]:
    """Embeds texts in parallel. Each thread takes whole texts, so none waits for another."""
    thread_local = threading.local()

    def embed(text: str) -> NDArray[np.int16]:
        if not hasattr(thread_local, "embedder"):
            thread_local.embedder = Embedder(model, threads=1)
        return to_fixed_point(thread_local.embedder.embed(text))

    distinct = list(dict.fromkeys(texts))
    vectors = {}
    pool = ThreadPoolExecutor(threads)
    try:
        for text, vector in zip(distinct, pool.map(embed, distinct), strict=True):
            vectors[text] = vector
            progress(len(vectors), len(distinct))
    finally:
        pool.shutdown(cancel_futures=True)
    return np.stack([vectors[text] for text in texts])
