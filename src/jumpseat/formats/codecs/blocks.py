"""The codec base class: fits a grid to weights, rounds them to it, and packs the bytes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from jumpseat.formats.codecs.fields import OFFSET, BlockField
from jumpseat.formats.codecs.grid import (
    Bytes,
    Floats,
    Integers,
    Levels,
    QuantGrid,
    round_to_half,
    safe_divide,
)
from jumpseat.formats.codecs.search import SpanSearch
from jumpseat.formats.codecs.superblocks import (
    quantize_scales,
    refit_scales,
    search_neighbour_factors,
)
from jumpseat.formats.types import StoredType

_CHUNK = 1 << 16  # weights at a time: a search's few arrays of them stay in a core's own cache


@dataclass(frozen=True)
class Codec:
    """The quantizer and the byte layout of one block type.

    Values are [rows, columns]. An importance is [columns] or [rows, columns], and not negative.
    """

    stored: StoredType
    levels: Levels  # the integers that a weight can take
    fields: tuple[BlockField, ...]
    span: int = 32
    factors: Levels | None = None  # if a block has several spans
    offset_factors: Levels | None = None
    group: int = 1  # columns that are rounded together

    tied: ClassVar[bool] = False  # whether the offsets are the scales

    @property
    def block(self) -> int:
        return self.stored.block

    @property
    def has_offsets(self) -> bool:
        return OFFSET in self.fields or self.offset_factors is not None

    def fit(self, values: Floats, importance: Floats | None = None) -> QuantGrid:
        """Searches the grid with the least weighted squared error, for whole blocks."""
        grids = [self._search(spans) for spans in self._chunk_searches(values, importance)]
        return QuantGrid.join(grids).reshape(len(values))

    def fit_min_max(self, values: Floats) -> QuantGrid:
        """Min-max quantization: the grid that just reaches each span's extremes, with no search."""
        ranges = [spans.min_max() for spans in self._chunk_searches(values, None)]
        steps, lows = (
            np.concatenate(p).reshape(len(values), -1) for p in zip(*ranges, strict=True)
        )
        return self.nearest_grid(steps, lows)

    def nearest_grid(self, steps: Floats, lows: Floats | None = None) -> QuantGrid:
        """Rounds any steps and lows, each [rows, spans], to a grid that the type can store."""
        shape = len(steps), -1, self.block // self.span
        lows = np.zeros_like(steps) if lows is None else lows
        return QuantGrid(
            *quantize_scales(steps.reshape(shape), self.factors),
            *quantize_scales(lows.reshape(shape), self.offset_factors),
        )

    def round(
        self, values: Floats, grid: QuantGrid, start: int = 0, importance: Floats | None = None
    ) -> Integers:
        """Rounds values to the grid's integers.

        The values are the grid's columns from `start`: whole spans, or whole groups of one span.
        """
        steps, lows = self._steps_and_lows(grid, start, values.shape[1])
        spans = values.reshape(*steps.shape[:2], -1)
        numbers = (spans - lows if self.has_offsets else spans) * safe_divide(1, steps)
        return self._nearest(
            numbers.reshape(values.shape), _normalize_importance(importance)
        ).astype(np.int8)

    def dequantize(self, integers: Integers, grid: QuantGrid, start: int = 0) -> Floats:
        """Returns the weights that the integers from `round` stand for."""
        steps, lows = self._steps_and_lows(grid, start, integers.shape[1])
        values = steps * integers.reshape(*steps.shape[:2], -1)
        if self.has_offsets:
            values += lows
        return values.reshape(integers.shape)

    def pack(self, integers: Integers, grid: QuantGrid) -> Bytes:
        """One row of bytes for each row. Scales and offsets are rounded to halves."""
        count = grid.scales.size
        pairs = (self.factors, grid.factors), (self.offset_factors, grid.offset_factors)
        factors = [levels.codes(part).reshape(count, -1) for levels, part in pairs if levels]
        parts = {
            "scale": round_to_half(grid.scales).astype("<f2").reshape(-1, 1).view(np.uint8),
            "offset": round_to_half(grid.offsets).astype("<f2").reshape(-1, 1).view(np.uint8),
            "codes": self.levels.codes(integers).reshape(count, -1),
        }
        if factors:
            parts["factors"] = np.hstack(factors)
        return self._write(parts).reshape(len(integers), -1)

    def unpack(self, data: Bytes) -> tuple[Integers, QuantGrid]:
        parts = self._read(data.reshape(-1, self.stored.row_size(self.block)))
        count, spans = len(parts["scale"]), self.block // self.span
        scales, offsets = (parts[p].view("<f2").astype(np.float32) for p in ("scale", "offset"))
        factors, offset_factors = (
            levels.by_code.take(parts["factors"][:, first : first + spans])
            if levels
            else np.ones((count, spans), np.float32)
            for levels, first in ((self.factors, 0), (self.offset_factors, spans))
        )
        integers = self.levels.by_code.astype(np.int8).take(parts["codes"]).reshape(len(data), -1)
        return integers, QuantGrid(scales, factors, offsets, offset_factors).reshape(len(data))

    def _write(self, parts: dict[str, Bytes]) -> Bytes:
        return np.hstack([field.write(parts[field.part]) for field in self.fields])

    def _read(self, blocks: Bytes) -> dict[str, Bytes]:
        codes = self.stored.block
        factors = codes // self.span * (2 if self.offset_factors else 1) if self.factors else 0
        counts = {"scale": 2, "offset": 2, "codes": codes, "factors": factors}
        parts = {part: np.zeros((len(blocks), count), np.uint8) for part, count in counts.items()}
        end = 0
        for field in self.fields:
            start, end = end, end + field.size(counts[field.part])
            parts[field.part] |= field.read(blocks[:, start:end])
        return parts

    def _nearest(self, numbers: Floats, weights: Floats) -> Floats:
        return self.levels.nearest(numbers)

    def _steps_and_lows(self, grid: QuantGrid, start: int, columns: int) -> tuple[Floats, Floats]:
        spans = np.arange(start // self.span, -(-(start + columns) // self.span))
        block, within = np.divmod(spans, self.block // self.span)
        return (
            (grid.scales[:, block] * grid.factors[:, block, within])[..., None],
            (grid.offsets[:, block] * grid.offset_factors[:, block, within])[..., None],
        )

    def _chunk_searches(self, values: Floats, importance: Floats | None) -> Iterator[SpanSearch]:
        weights = np.broadcast_to(_normalize_importance(importance), values.shape)
        rows = max(1, _CHUNK // values.shape[1])
        for first in range(0, len(values), rows):
            yield self._make_search(
                *(
                    np.ascontiguousarray(part[first : first + rows].reshape(-1, self.span).T)
                    for part in (values, weights)
                )
            )

    def _make_search(self, values: Floats, weights: Floats) -> SpanSearch:
        subtracts = self.offset_factors is not None and self.offset_factors.high == 0
        max_low = 0 if subtracts else np.inf if self.has_offsets else None
        return SpanSearch(values, weights, self.levels, max_low)

    def _search(self, spans: SpanSearch) -> QuantGrid:
        """Searches the best grid for these spans, and returns it as a single row."""
        best = spans.search()
        grid = self.nearest_grid(*(part.reshape(-1, self.block // self.span) for part in best[:2]))
        if self.factors:
            grid = refit_scales(grid, spans, spans.round(best.steps, best.lows), self.tied)
            grid = search_neighbour_factors(grid, spans, self.factors, self.offset_factors)
            integers = spans.round(grid.steps.ravel(), grid.lows.ravel())
            grid = refit_scales(grid, spans, integers, self.tied)
        return grid.reshape(1)


def _normalize_importance(importance: Floats | None) -> Floats:
    """Scales it to at most 1 and above 0, so that a column unused in calibration still counts."""
    if importance is None:
        return np.ones(1, np.float32)
    return np.maximum(safe_divide(importance, importance.max(-1, keepdims=True)), 1e-9)
