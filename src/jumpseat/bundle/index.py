"""Storage of the search index. It is all integers, so its sums are exact on every CPU."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

VECTOR_UNIT = 1 << 14  # the length of a vector, so that a dot product fits 32 bits
COSINE_UNIT = VECTOR_UNIT**2
WEIGHT_UNIT = 1 << 10


def to_fixed_point(unit_vector: NDArray[np.float32]) -> NDArray[np.int16]:
    return np.rint(unit_vector * VECTOR_UNIT).astype(np.int16)


def cosine_similarity(one: NDArray[np.int16], other: NDArray[np.int16]) -> float:
    """Returns the cosine of two fixed-point unit vectors."""
    return int(one.astype(np.int64) @ other) / COSINE_UNIT


@dataclass(frozen=True)
class SearchIndex:
    """An embedding for each entry, and an inverted index with BM25 weights.

    The entries are the units in order, each followed by its likely questions. In format 2 they are
    the manual's sentences, and in format 1 its passages.
    """

    vectors: NDArray[np.int16]  # [entry][dimension]
    words: list[str]
    starts: NDArray[np.int32]  # word w's postings are [starts[w]:starts[w + 1]] of the next two
    entries: NDArray[np.int32]
    weights: NDArray[np.int32]  # BM25
    of_passages: bool = False  # true in format 1

    def write(self, path: Path) -> None:
        arrays = {
            name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        words = np.frombuffer("\n".join(self.words).encode(), np.uint8)
        path.write_bytes(save(arrays | {"words": words}))

    @classmethod
    def read(cls, path: Path) -> "SearchIndex":
        arrays = load_file(path)
        words = arrays["words"].tobytes().decode().split("\n")
        old = "passages" in arrays
        entries = arrays["passages" if old else "entries"]
        return cls(arrays["vectors"], words, arrays["starts"], entries, arrays["weights"], old)
