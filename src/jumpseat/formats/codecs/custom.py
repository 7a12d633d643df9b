"""Jumpseat's own types. A row is its scale and then its blocks, so a codec's block is a whole row.

- NF4 (QLoRA): 16 quantiles of the normal distribution. The step of each 64 weights is quantized
  in turn, to an 8-bit factor of the row's scale.
- FP6 (TC-FPx): a sign, two bits of exponent and three of mantissa, times 8 to make it whole. Codes
  are cut into planes of 4 and 2 bits, which a kernel reads as aligned words.
- W4A8 (QServe): the row's scale makes the weights int8, and an int8 step and low for each 64 make
  those 4 bits.
"""

from dataclasses import dataclass

import numpy as np

from jumpseat.formats.codecs.blocks import Codec
from jumpseat.formats.codecs.fields import NIBBLES, BitPlane
from jumpseat.formats.codecs.grid import (
    INT8,
    Bytes,
    Floats,
    Levels,
    QuantGrid,
    round_to_half,
    safe_divide,
    unsigned,
)
from jumpseat.formats.types import FP6, NF4, W4A8, StoredType

_NF4 = Levels((-127, -88, -67, -50, -36, -23, -12, 0, 10, 20, 31, 43, 56, 71, 92, 127))
_E2M3 = [(8 + m) << (e - 1) if e else m for e in range(4) for m in range(8)]
_FP6 = Levels([*_E2M3, *(-magnitude for magnitude in _E2M3)])
_PROTECTED = 119  # the first level's range, which leaves the second room to round outwards


@dataclass(frozen=True)
class RowCodec(Codec):
    """A codec for a type with one scale for each row. `fields` describe one stored block."""

    columns: int = 0

    @property
    def block(self) -> int:
        return self.columns

    def _write(self, parts: dict[str, Bytes]) -> Bytes:
        rows, blocks = len(parts["scale"]), self.columns // self.stored.block
        each = {"codes": parts["codes"].reshape(rows * blocks, -1)}
        if self.factors:
            factors = parts["factors"].reshape(rows, -1, blocks).swapaxes(1, 2)
            each["factors"] = factors.reshape(rows * blocks, -1)
        return np.hstack([parts["scale"], super()._write(each).reshape(rows, -1)])

    def _read(self, blocks: Bytes) -> dict[str, Bytes]:
        rows, scale = len(blocks), blocks[:, :2].copy()
        each = super()._read(blocks[:, 2:].reshape(-1, self.stored.block_bytes))
        factors = each["factors"].reshape(rows, self.columns // self.stored.block, -1)
        return {
            "scale": scale,
            "offset": scale if self.has_offsets else np.zeros_like(scale),
            "codes": each["codes"].reshape(rows, -1),
            "factors": factors.swapaxes(1, 2).reshape(rows, -1),
        }


class _TwoLevelCodec(RowCodec):
    """The codec of W4A8, in which both steps and lows are int8 multiples of the row's scale."""

    tied = True

    def nearest_grid(self, steps: Floats, lows: Floats | None = None) -> QuantGrid:
        lows = np.zeros_like(steps) if lows is None else lows
        reach = np.maximum(np.abs(lows), np.abs(lows + self.levels.high * steps))
        scales = round_to_half(reach.max(1, keepdims=True) / _PROTECTED)
        factors = np.maximum(INT8.nearest(safe_divide(steps, scales)), 1)
        # The middle of a span's range stays where it is.
        middle = np.float32(self.levels.high / 2)
        moved = np.subtract(safe_divide(lows + middle * steps, scales), middle * factors)
        return QuantGrid(scales, factors[:, None], scales, INT8.nearest(moved)[:, None])


def custom_codec(stored: StoredType, columns: int) -> Codec:
    fields = BitPlane("factors"), NIBBLES
    if stored == NF4:
        return RowCodec(NF4, _NF4, fields, span=64, factors=INT8, columns=columns)
    if stored == FP6:
        planes = NIBBLES, BitPlane("codes", 2, 8, shift=4)
        return RowCodec(FP6, _FP6, planes, span=columns, columns=columns)
    return _TwoLevelCodec(W4A8, unsigned(4), fields, 64, INT8, INT8, columns=columns)
