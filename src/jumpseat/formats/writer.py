"""Writes GGUF files, with one tensor in memory at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras
from jumpseat.files import write_atomically
from jumpseat.formats import codec
from jumpseat.formats.gguf_file import ARRAY, NUMBER_TYPES, STRING
from jumpseat.formats.types import StoredType
from jumpseat.progress import Progress

_CODES = {dtype: code for code, dtype in NUMBER_TYPES.items()}
_NARROWED: dict[type, Any] = {bool: np.bool_, int: np.uint32, float: np.float32}


@dataclass(frozen=True)
class Tensor:
    """A named tensor whose float values are loaded on demand."""

    name: str
    shape: tuple[int, ...]
    values: Callable[[], NDArray[np.float32]]


@dataclass(frozen=True)
class EncodedTensor:
    """A named tensor that is already in its stored type. Its bytes are loaded on demand."""

    name: str
    shape: tuple[int, ...]
    data: Callable[[], NDArray[np.uint8]]


def write_gguf(
    path: Path,
    metadata: Mapping[str, Any],
    tensors: Sequence[tuple[Tensor | EncodedTensor, StoredType]],
    progress: Progress,
) -> None:
    with require_extras("studio"):
        import gguf

    with write_atomically(path) as partial:
        writer = gguf.GGUFWriter(partial, metadata.get("general.architecture", ""))
        for key, value in metadata.items():
            if key not in ("general.architecture", "general.alignment") and not _is_empty(value):
                plain, *codes = _to_gguf_value(value)
                writer.add_key_value(key, plain, *map(gguf.GGUFValueType, codes))
        for tensor, stored in tensors:
            size = stored.tensor_bytes(tensor.shape)
            kind: Any = stored.id  # the package has no name for our own types
            writer.add_tensor_info(tensor.name, tensor.shape, np.dtype("f4"), size, kind)
        try:
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_ti_data_to_file()
            for done, (tensor, stored) in enumerate(tensors, 1):
                writer.write_tensor_data(_encode_tensor(tensor, stored))
                progress(done, len(tensors))
        finally:
            writer.close()


def _is_empty(value: Any) -> bool:
    return isinstance(value, list | np.ndarray) and len(value) == 0


def _to_gguf_value(value: Any) -> tuple[Any, ...]:
    """A plain value, its GGUF type, and for an array the type of its items."""
    if isinstance(value, str):
        return value, STRING
    if isinstance(value, list):
        return value, ARRAY, STRING
    if isinstance(value, np.ndarray):
        return value.tolist(), ARRAY, _CODES[value.dtype]
    number = _NARROWED.get(type(value), type(value))(value)
    return number.item(), _CODES[number.dtype]


def _encode_tensor(tensor: Tensor | EncodedTensor, stored: StoredType) -> NDArray[np.uint8]:
    return (
        tensor.data()
        if isinstance(tensor, EncodedTensor)
        else codec.encode(load_finite_values(tensor), stored)
    )


def load_finite_values(tensor: Tensor) -> NDArray[np.float32]:
    values = tensor.values()
    if not np.isfinite(values).all():
        raise JumpseatError(f"Tensor {tensor.name} holds NaN or infinity: the model is damaged.")
    return values
