"""Quantizes the scales themselves, for types with super-blocks such as the K-quants.

There, each span's step and low must be small multiples of its block's scale and offset. Grids here
have a row for each block.
"""

from dataclasses import replace

import numpy as np

from jumpseat.formats.codecs.grid import Floats, Levels, QuantGrid, round_to_half, safe_divide
from jumpseat.formats.codecs.search import SpanSearch, dot

_MOVES = (0, -1, 1)


def quantize_scales(wanted: Floats, factors: Levels | None) -> tuple[Floats, Floats]:
    """Returns a half for each block and a factor for each span, with products near `wanted`."""
    if factors is None:
        return round_to_half(wanted[..., 0]), np.ones_like(wanted)
    peak = np.take_along_axis(wanted, np.abs(wanted).argmax(-1, keepdims=True), -1)
    scales = round_to_half(peak / max(factors.low, factors.high, key=abs))
    return scales[..., 0], factors.nearest(safe_divide(wanted, scales))


def search_neighbour_factors(
    grid: QuantGrid, spans: SpanSearch, factors: Levels, offset_factors: Levels | None
) -> QuantGrid:
    """Tries the factors next to each span's own, and keeps those with the least error."""
    trials, middle = [], np.float32(spans.levels.high / 2)
    for move in _MOVES:
        trial = replace(grid, factors=factors.shift(grid.factors, move))
        if offset_factors is None:
            trials.append(trial)
            continue
        # As the step changes, the middle of the span's range stays where it is.
        growth = (trial.factors - grid.factors) * safe_divide(grid.scales, grid.offsets)[..., None]
        centred = offset_factors.nearest(np.subtract(grid.offset_factors, growth * middle))
        trials += [replace(trial, offset_factors=offset_factors.shift(centred, m)) for m in _MOVES]
    errors = [spans.errors(trial.steps.ravel(), trial.lows.ravel()) for trial in trials]
    best = np.argmin(errors, 0).reshape(grid.factors.shape)
    return replace(
        grid,
        factors=best.choose([trial.factors for trial in trials]),
        offset_factors=best.choose([trial.offset_factors for trial in trials]),
    )


def refit_scales(grid: QuantGrid, spans: SpanSearch, integers: Floats, tied: bool) -> QuantGrid:
    """Refits the scales and offsets to these integers. If `tied`, both are the same number."""
    # The least squares of x = scale * u + offset * v, where u = factor * integer.
    weighted, f, v = integers * spans.weights, grid.factors.ravel(), grid.offset_factors.ravel()
    uu, ux, uv, vv, vx = (
        sums.reshape(grid.factors.shape).sum(-1, np.float64)
        for sums in (
            f * f * dot(weighted, integers),
            f * dot(weighted, spans.values),
            f * v * weighted.sum(0),
            v * v * spans.mass,
            v * spans.total,
        )
    )
    if tied:
        scales = round_to_half(safe_divide(ux + vx, uu + 2 * uv + vv))
        return replace(grid, scales=scales, offsets=scales)
    offsets, determinant = grid.offsets, uu * vv - uv * uv
    if spans.has_lows:
        solved = round_to_half(safe_divide(uu * vx - uv * ux, determinant))
        offsets = np.where(determinant > 1e-5 * uu * vv, solved, offsets)
    return replace(grid, scales=round_to_half(safe_divide(ux - uv * offsets, uu)), offsets=offsets)
