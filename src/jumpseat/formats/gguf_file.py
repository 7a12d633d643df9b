"""Reads GGUF files."""

import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from jumpseat.errors import JumpseatError
from jumpseat.formats.types import BY_ID, StoredType

MAX_HEADER_BYTES = 256 << 20
MAX_ENTRIES = 1 << 14  # of metadata, and of tensors
MAX_STRINGS = 1 << 21  # in one list

STRING, ARRAY = 8, 9
# Numbers keep their width as NumPy values, so that a file can be written again as it was.
NUMBER_TYPES: dict[int, np.dtype[Any]] = {
    code: np.dtype(name)
    for code, name in enumerate(
        ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "?", "", "", "u8", "i8", "f8"]
    )
    if name
}

_COPY_AGAIN = "The copy is incomplete: download it again."


@dataclass(frozen=True)
class TensorInfo:
    """A tensor's entry in the header of a GGUF file."""

    name: str
    type: StoredType
    shape: tuple[int, ...]  # as NumPy has it, with the columns last
    offset: int  # from the start of the tensor data

    @property
    def bytes(self) -> int:
        return self.type.tensor_bytes(self.shape)


class GgufFile:
    """A GGUF file whose header has been read and checked. Tensors are read on demand.

    The getters, such as `integer` and `text`, check the type of a metadata value.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with path.open("rb") as stream:
                header = _HeaderReader(path, stream)
                self.metadata, self.tensors = header.read()
                end = stream.tell()
        except OSError as error:
            raise JumpseatError(f"Cannot read {path}: {error.strerror}.") from error
        self.bytes = header.size
        alignment = self.integer("general.alignment", default=32)
        self._start = -(-end // alignment) * alignment
        self._check_extents()

    def _check_extents(self) -> None:
        end = self._start
        for tensor in sorted(self.tensors.values(), key=lambda tensor: tensor.offset):
            if self._start + tensor.offset < end:
                raise self.damage_error(f"tensor {tensor.name} overlaps another")
            end = self._start + tensor.offset + tensor.bytes
            if end > self.bytes:
                raise JumpseatError(
                    f"{self.path} ends {end - self.bytes:,} bytes before tensor {tensor.name} "
                    f"does. {_COPY_AGAIN}"
                )

    def drop_lists(self) -> None:
        """Frees the vocabulary's strings, which take megabytes, once they have been read."""
        self.metadata = {k: v for k, v in self.metadata.items() if not isinstance(v, list)}

    def damage_error(self, reason: str) -> JumpseatError:
        """Returns the error to raise for a fault in this file."""
        return _damage_error(self.path, reason)

    def read(self, tensor: TensorInfo) -> NDArray[np.uint8]:
        """A tensor's stored bytes, with one row of them for each of its rows."""
        data = np.fromfile(self.path, np.uint8, tensor.bytes, offset=self._start + tensor.offset)
        if data.size != tensor.bytes:
            raise self.damage_error("it changed while it was being read")
        return data.reshape(*tensor.shape[:-1], -1)

    def _value(self, key: str, kind: type, default: object) -> Any:
        if key not in self.metadata and default is not None:
            return default
        if not isinstance(self.metadata.get(key), kind):
            raise self.damage_error(f"{key} is missing or has the wrong type")
        return self.metadata[key]

    def integer(self, key: str, default: int | None = None, least: int = 1) -> int:
        value = int(self._value(key, np.integer, default))
        if not least <= value < 1 << 31:
            raise self.damage_error(f"{key} is {value}")
        return value

    def real(self, key: str, default: float | None = None) -> float:
        value = float(self._value(key, np.floating, default))
        if not 0 < value < 1e30:
            raise self.damage_error(f"{key} is {value}")
        return value

    def flag(self, key: str, default: bool) -> bool:
        return bool(self._value(key, np.bool_, default))

    def text(self, key: str, default: str | None = None) -> str:
        return str(self._value(key, str, default))

    def texts(self, key: str) -> list[str]:
        return list(self._value(key, list, None))

    def integers(self, key: str) -> list[int]:
        values = self._value(key, np.ndarray, None)
        if values.dtype.kind not in "iu":
            raise self.damage_error(f"{key} has the wrong type")
        return list(values.tolist())


def _damage_error(path: Path, reason: str) -> JumpseatError:
    return JumpseatError(f"{path} is damaged: {reason}. Download or convert it again.")


class _HeaderReader:
    """Parses a GGUF header. It checks each length against the file's size before allocating."""

    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self._path, self._stream, self._position = path, stream, 0
        self.size = os.fstat(stream.fileno()).st_size

    def read(self) -> tuple[dict[str, Any], dict[str, TensorInfo]]:
        if self.size == 0:
            raise JumpseatError(f"{self._path} is empty. {_COPY_AGAIN}")
        if self._take(min(4, self.size)) != b"GGUF":
            raise JumpseatError(
                f"{self._path} is not a GGUF file. Name one, a checkpoint folder or a hub id."
            )
        version, tensor_count, entry_count = self._unpack("<IQQ")
        if version not in (2, 3):
            raise JumpseatError(
                f"{self._path} is GGUF version {version}; Jumpseat reads little-endian 2 and 3."
            )
        if max(tensor_count, entry_count) > MAX_ENTRIES:
            raise _damage_error(self._path, f"it claims more than {MAX_ENTRIES:,} entries")
        metadata = {self._string(): self._value(*self._unpack("<I")) for _ in range(entry_count)}
        tensors = {tensor.name: tensor for tensor in (self._tensor() for _ in range(tensor_count))}
        if (len(metadata), len(tensors)) != (entry_count, tensor_count):
            raise _damage_error(self._path, "a name occurs twice")
        return metadata, tensors

    def _take(self, count: int) -> bytes:
        self._position += count
        if self._position > self.size:
            raise JumpseatError(f"{self._path} ends inside its header. {_COPY_AGAIN}")
        if self._position > MAX_HEADER_BYTES:
            raise _damage_error(self._path, f"its header is over {MAX_HEADER_BYTES >> 20} MiB")
        return self._stream.read(count)

    def _unpack(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self._take(struct.calcsize(layout)))

    def _string(self) -> str:
        return self._take(int.from_bytes(self._take(8), "little")).decode(errors="replace")

    def _numbers(self, code: int, count: int) -> NDArray[Any]:
        if code not in NUMBER_TYPES:
            raise _damage_error(self._path, f"its header holds a value of the unknown type {code}")
        return np.frombuffer(self._take(count * NUMBER_TYPES[code].itemsize), NUMBER_TYPES[code])

    def _value(self, code: int) -> Any:
        if code == STRING:
            return self._string()
        if code != ARRAY:
            return self._numbers(code, 1)[0]
        code, count = self._unpack("<IQ")
        if code != STRING:
            return self._numbers(code, count)
        if count > MAX_STRINGS:
            raise _damage_error(self._path, f"a list claims more than {MAX_STRINGS:,} strings")
        return [self._string() for _ in range(count)]

    def _tensor(self) -> TensorInfo:
        name = self._string()
        (dimensions,) = self._unpack("<I")
        if not 1 <= dimensions <= 4:
            raise _damage_error(self._path, f"tensor {name} has {dimensions} dimensions")
        *sizes, code, offset = self._unpack(f"<{dimensions}QIQ")
        if code not in BY_ID:
            raise JumpseatError(
                f"{self._path} stores tensor {name} as type {code}, which Jumpseat cannot read. "
                "Use a Q4_0, Q8_0 or F16 file."
            )
        if 0 in sizes or sizes[0] % BY_ID[code].block:
            raise _damage_error(self._path, f"tensor {name} has an impossible shape")
        return TensorInfo(name, BY_ID[code], tuple(reversed(sizes)), offset)
