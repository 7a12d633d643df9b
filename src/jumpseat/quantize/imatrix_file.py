"""llama.cpp's importance-matrix files: the mean squared input of each column of each matrix.

The GGUF format has the tensors NAME.in_sum2 and NAME.counts for each matrix. The legacy format has
a count of entries, then for each entry: its name's length, its name, a count of calls, a count of
values, and the values, which are the means times the calls. All its numbers have 32 bits.
"""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpseat.errors import JumpseatError
from jumpseat.formats.codecs.grid import Floats
from jumpseat.formats.gguf_file import MAX_ENTRIES, GgufFile
from jumpseat.formats.types import F32
from jumpseat.formats.writer import Tensor, write_gguf

MAX_LEGACY_BYTES = 1 << 30
_CHUNK_TOKENS = 512  # tokens in one of llama-imatrix's calls, unless it is told otherwise
_SUMS, _COUNTS = ".in_sum2", ".counts"


@dataclass(frozen=True)
class Imatrix:
    """An importance matrix, and the number of tokens that it was measured on."""

    means: dict[str, Floats]  # by the matrix's name, one for each column
    tokens: int  # an estimate for the legacy format


def read_imatrix(path: Path) -> Imatrix:
    try:
        with path.open("rb") as stream:
            start = stream.read(4)
            if start != b"GGUF" and path.stat().st_size > MAX_LEGACY_BYTES:
                raise _make_invalid_file_error(path)
            legacy = None if start == b"GGUF" else start + stream.read()
    except OSError as error:
        raise JumpseatError(f"Cannot read {path}: {error.strerror}.") from error
    imatrix = (
        _read_gguf(GgufFile(path)) if legacy is None else _read_legacy(path, io.BytesIO(legacy))
    )
    for name, means in imatrix.means.items():
        if not (np.isfinite(means) & (means >= 0)).all():
            raise JumpseatError(
                f"{path} holds NaN, infinity or a negative square for {name}. Compute it again."
            )
    return imatrix


def write_imatrix(path: Path, imatrix: Imatrix, dataset: str = "") -> None:
    def make_tensor(name: str, values: Floats) -> Tensor:
        return Tensor(name, values.shape, lambda: (values * imatrix.tokens).astype(np.float32))

    metadata = {
        "general.type": "imatrix",
        "imatrix.datasets": [dataset or "calibration text"],
        "imatrix.chunk_count": -(-imatrix.tokens // _CHUNK_TOKENS),
        "imatrix.chunk_size": _CHUNK_TOKENS,
    }
    tensors = [
        (make_tensor(name + suffix, values), F32)
        for name, means in imatrix.means.items()
        for suffix, values in ((_SUMS, means), (_COUNTS, np.ones(1, np.float32)))
    ]
    write_gguf(path, metadata, tensors, lambda done, total: None)


def _make_invalid_file_error(path: Path) -> JumpseatError:
    return JumpseatError(
        f"{path} is not a whole importance matrix. Name one that llama-imatrix or Jumpseat wrote."
    )


def _read_gguf(file: GgufFile) -> Imatrix:
    def read_floats(name: str) -> Floats:
        if name not in file.tensors or file.tensors[name].type != F32:
            raise file.damage_error(f"tensor {name} is missing or not F32")
        return file.read(file.tensors[name]).view(np.float32).ravel()

    names = [name.removesuffix(_SUMS) for name in file.tensors if name.endswith(_SUMS)]
    counts = {name: float(read_floats(name + _COUNTS)[0]) for name in names}
    # A matrix that no token reached has no entry.
    means = {name: read_floats(name + _SUMS) / n for name, n in counts.items() if 0 < n < np.inf}
    if not means:
        raise _make_invalid_file_error(file.path)
    return Imatrix(means, round(max(counts[name] for name in means)))


def _read_legacy(path: Path, stream: io.BytesIO) -> Imatrix:
    def read_array(kind: str, count: int) -> NDArray[Any]:
        size = count * np.dtype(kind).itemsize
        if count < 1 or len(data := stream.read(size)) != size:
            raise _make_invalid_file_error(path)
        return np.frombuffer(data, kind)

    def read_int() -> int:
        return int(read_array("<i4", 1)[0])

    if not 0 < (entries := read_int()) <= MAX_ENTRIES:
        raise _make_invalid_file_error(path)
    means, max_calls = {}, 1
    for _ in range(entries):
        name = read_array("u1", read_int()).tobytes().decode(errors="replace")
        calls = max(1, read_int())
        means[name], max_calls = read_array("<f4", read_int()) / calls, max(max_calls, calls)
    return Imatrix(means, max_calls * _CHUNK_TOKENS)
