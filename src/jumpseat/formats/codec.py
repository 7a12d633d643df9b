"""Quantizes floats to stored bytes and back, with one codec for each type that Jumpseat writes."""

import numpy as np

from jumpseat.extras import require_extras
from jumpseat.formats import types
from jumpseat.formats.codecs import standard
from jumpseat.formats.codecs.blocks import Codec
from jumpseat.formats.codecs.custom import custom_codec
from jumpseat.formats.codecs.grid import Bytes, Floats, QuantGrid
from jumpseat.formats.codecs.lattices import lattice_codec
from jumpseat.formats.types import StoredType

__all__ = ["QUANTIZED", "Codec", "QuantGrid", "codec_for", "decode", "encode"]

_STANDARD = {codec.stored: codec for codec in standard.CODECS}
_LATTICES = (types.IQ3_XXS, types.IQ2_XXS)
_CUSTOM = (types.NF4, types.FP6, types.W4A8)
QUANTIZED = (*_STANDARD, *_LATTICES, *_CUSTOM)  # the types that have a codec

# Without an importance matrix, these are rounded exactly as GGUF's reference code does.
_REFERENCE_ROUNDED = (types.Q4_0, types.Q4_1, types.Q5_0, types.Q5_1, types.Q8_0)
_CHUNK = 1 << 18  # weights at a time, so that no temporary array is as large as a tensor


def codec_for(stored: StoredType, columns: int) -> Codec:
    if stored in _CUSTOM:
        return custom_codec(stored, columns)
    return lattice_codec(stored) if stored in _LATTICES else _STANDARD[stored]


def encode(values: Floats, stored: StoredType, importance: Floats | None = None) -> Bytes:
    """Quantizes each row to a row of bytes. `importance` weights each column's squared error."""
    if stored not in QUANTIZED or (stored in _REFERENCE_ROUNDED and importance is None):
        with require_extras("studio"):
            import gguf
        encoded = gguf.quantize(values, gguf.GGMLQuantizationType(stored.id))
        return np.ascontiguousarray(encoded).view(np.uint8)
    rows, chunks = values.reshape(-1, values.shape[-1]), []
    codec = codec_for(stored, rows.shape[1])
    for chunk in _row_chunks(*rows.shape):
        grid = codec.fit(rows[chunk], importance)
        chunks.append(codec.pack(codec.round(rows[chunk], grid, 0, importance), grid))
    return np.concatenate(chunks).reshape(*values.shape[:-1], -1)


def decode(data: Bytes, stored: StoredType) -> Floats:
    if stored == types.F32:
        return data.view(np.float32)
    if stored not in QUANTIZED:
        with require_extras("studio"):
            import gguf
        decoded: Floats = gguf.dequantize(data, gguf.GGMLQuantizationType(stored.id))
        return decoded
    rows = data.reshape(-1, data.shape[-1])
    columns = (rows.shape[1] - stored.row_header_bytes) // stored.block_bytes * stored.block
    codec, values = codec_for(stored, columns), np.empty((len(rows), columns), np.float32)
    for chunk in _row_chunks(*values.shape):
        values[chunk] = codec.dequantize(*codec.unpack(rows[chunk]))
    return values.reshape(*data.shape[:-1], -1)


def _row_chunks(rows: int, columns: int) -> list[slice]:
    step = max(1, _CHUNK // columns)
    return [slice(first, first + step) for first in range(0, rows, step)]
