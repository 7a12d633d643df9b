"""The quantization grid, which every type shares: weight = step * integer + low.

A span is a run of columns that share a step and a low. A block of one or more spans stores two
floats, of which those are multiples: step = scale * factor, and low = offset * offset factor.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int8]
Bytes = NDArray[np.uint8]

_LARGEST_HALF = 65504


@dataclass(frozen=True)
class QuantGrid:
    """The scales and offsets of a quantized matrix, with each span's factors of them."""

    scales: Floats  # [rows, blocks]
    factors: Floats  # [rows, blocks, spans of a block]; ones where a block is one span
    offsets: Floats  # as scales; zeros where the type has none
    offset_factors: Floats  # as factors

    @property
    def steps(self) -> Floats:
        """[rows, spans]"""
        return (self.scales[..., None] * self.factors).reshape(len(self.scales), -1)

    @property
    def lows(self) -> Floats:
        """[rows, spans]"""
        return (self.offsets[..., None] * self.offset_factors).reshape(len(self.scales), -1)

    def reshape(self, rows: int) -> "QuantGrid":
        spans = self.factors.shape[-1]
        return QuantGrid(
            self.scales.reshape(rows, -1),
            self.factors.reshape(rows, -1, spans),
            self.offsets.reshape(rows, -1),
            self.offset_factors.reshape(rows, -1, spans),
        )

    @staticmethod
    def join(grids: Sequence["QuantGrid"], axis: int = 1) -> "QuantGrid":
        """Concatenates grids along the columns, or with axis 0 along the rows."""
        fields = zip(*(vars(grid).values() for grid in grids), strict=True)
        return QuantGrid(*(np.concatenate(parts, axis) for parts in fields))


class Levels:
    """A codebook: the number that each stored code stands for, and rounding to the nearest."""

    def __init__(self, by_code: Iterable[float], least: float = -np.inf) -> None:
        """Codes for numbers below `least` are read but never written."""
        self.by_code = np.array(list(by_code), np.float32)
        self.values = np.unique(self.by_code[self.by_code >= least])
        self.low, self.high = float(self.values[0]), float(self.values[-1])
        self._consecutive = np.array_equal(self.values, np.arange(int(self.low), self.high + 1))
        # The midpoints between levels lie on the borders of these cells.
        self._cells = 2 if (self.values % 1 == 0).all() else 8
        centres = (
            self.low + (np.arange((self.high - self.low) * self._cells + 1) + 0.5) / self._cells
        )
        distances = np.abs(centres[:, None] - np.where(self.by_code >= least, self.by_code, np.inf))
        self._codes = distances.argmin(1).astype(np.uint8)
        self._nearest = self.by_code[self._codes]

    def nearest(self, numbers: Floats) -> Floats:
        if self._consecutive:
            rounded: Floats = np.rint(numbers)
            return rounded.clip(self.low, self.high, out=rounded)
        found: Floats = self._nearest.take(self._cell(numbers))
        return found

    def codes(self, numbers: Floats | Integers) -> Bytes:
        found: Bytes = self._codes.take(self._cell(numbers.astype(np.float32, copy=False)))
        return found

    def shift(self, levels: Floats, places: int) -> Floats:
        """Moves each level up by `places` levels, stopping at the ends."""
        return self.values.take(np.searchsorted(self.values, levels) + places, mode="clip")

    def _cell(self, numbers: Floats) -> NDArray[np.int32]:
        cells = numbers.clip(self.low, self.high)
        cells -= self.low
        cells *= self._cells
        return cells.astype(np.int32)


INT8 = Levels([*range(128), *range(-128, 0)])


def signed(bits: int) -> Levels:
    """Codes that count up from the most negative number."""
    return Levels(range(-(1 << bits - 1), 1 << bits - 1))


def unsigned(bits: int) -> Levels:
    return Levels(range(1 << bits))


def round_to_half(numbers: Floats) -> Floats:
    """Rounds to the nearest finite float16, as a file stores a scale."""
    return numbers.clip(-_LARGEST_HALF, _LARGEST_HALF).astype(np.float16).astype(np.float32)


def safe_divide(above: Floats | float, below: Floats) -> Floats:
    """Divides, and gives zero where the divisor is zero or nearly so."""
    return np.divide(above, np.where(np.abs(below) > 1e-30, below, np.inf), dtype=np.float32)
