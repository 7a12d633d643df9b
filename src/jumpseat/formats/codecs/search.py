"""Searches the step and low that give each span the least weighted squared error.

Arrays hold one span in each column, so that sums over a span add whole vectors.
"""

from typing import NamedTuple

import numpy as np

from jumpseat.formats.codecs.grid import Floats, Levels, safe_divide


class AffineFit(NamedTuple):
    """A fit of weight = step * integer + low for each span, with the error that is left."""

    steps: Floats
    lows: Floats
    errors: Floats

    def keep_better(self, other: "AffineFit") -> "AffineFit":
        better = other.errors < self.errors
        return AffineFit(
            *(np.where(better, new, old) for new, old in zip(other, self, strict=True))
        )


def dot(left: Floats, right: Floats) -> Floats:
    sums: Floats = np.einsum("i...,i...->...", left, right)
    return sums


def signed_absmax(values: Floats) -> Floats:
    """The value furthest from zero in each column."""
    low, high = values.min(0), values.max(0)
    furthest: Floats = np.where(-low >= high, low, high)
    return furthest


class SpanSearch:
    """The search over a set of spans. From several starts, it rounds and refits in turn."""

    def __init__(
        self, values: Floats, weights: Floats, levels: Levels, max_low: float | None
    ) -> None:
        """`max_low` is the greatest low that can be stored, or None for a type without lows."""
        heaviest = weights.max(0)
        if max_low is not None:  # beyond this ratio, float32 loses the spread about a weighted mean
            weights = np.maximum(weights, 1e-4 * heaviest)
        self.values, self.weights, self.levels = values, weights, levels
        self.has_lows, self._max_low = max_low is not None, max_low or 0
        self.mass, self.total = weights.sum(0), dot(weights, values)
        # If one column has nearly all the weight, the closed-form error cancels to noise.
        self._is_dominated = bool((heaviest > 0.999 * self.mass).any())

    def round(self, steps: Floats, lows: Floats) -> Floats:
        shifted = self.values - lows if self.has_lows else self.values
        return self.levels.nearest(shifted * safe_divide(1, steps))

    def errors(self, steps: Floats, lows: Floats) -> Floats:
        return self._weighted_error(self.round(steps, lows), steps, lows)

    def _weighted_error(self, integers: Floats, steps: Floats, lows: Floats) -> Floats:
        residual = integers * steps
        residual -= self.values
        if self.has_lows:
            residual += lows
        residual *= residual
        return dot(residual, self.weights)

    def refit(self, steps: Floats, lows: Floats) -> AffineFit:
        """Rounds, then fits the line to those integers by least squares."""
        integers = self.round(steps, lows)
        weighted = integers * self.weights
        across, square = dot(weighted, self.values), dot(weighted, integers)
        slopes = safe_divide(across, square)
        through_zero = AffineFit(slopes, np.zeros_like(lows), -slopes * across)
        if not self.has_lows and self._is_dominated:
            return through_zero._replace(errors=self._weighted_error(integers, slopes, lows))
        if not self.has_lows:
            return through_zero
        total = weighted.sum(0)
        mean = total / self.mass
        across -= mean * self.total
        spread = square - mean * total
        spread = np.where(spread > 1e-5 * square, spread, 0)  # else all integers are the same
        steps = np.where(spread > 0, safe_divide(across, spread), steps)
        centre = self.total / self.mass
        lows = centre - steps * mean
        errors = np.where(lows > self._max_low, np.inf, -steps * across - centre * self.total)
        return through_zero.keep_better(AffineFit(steps, lows, errors))

    def min_max(self) -> tuple[Floats, Floats]:
        """The steps and lows that just reach each span's extremes."""
        if self.has_lows:
            lows = np.minimum(self.values.min(0), self._max_low)
            return (self.values.max(0) - lows) / self.levels.high, lows
        far = max(self.levels.low, self.levels.high, key=abs)
        return signed_absmax(self.values) / far, np.zeros_like(self.mass)

    def search(self) -> AffineFit:
        best = self.refit(*self.min_max())
        for steps, lows in self._initial_guesses():
            best = best.keep_better(self.refit(steps, lows))
        for _ in range(2):
            best = best.keep_better(self.refit(best.steps, best.lows))
        return best

    def _initial_guesses(self) -> list[tuple[Floats, Floats]]:
        return self._asymmetric_guesses() if self.has_lows else self._symmetric_guesses()

    def _symmetric_guesses(self) -> list[tuple[Floats, Floats]]:
        """Steps that put the absmax a little inside or outside either end of the levels."""
        peak, lows, levels = signed_absmax(self.values), np.zeros_like(self.mass), self.levels
        gap = (levels.high - levels.low) / (len(levels.values) - 1)
        mirrored = np.array_equal(levels.values, -levels.values[::-1])
        ends = [levels.high] if mirrored else [levels.low, levels.high]
        moves = np.linspace(-1.2, 1.2, 9) * gap * max(1, len(levels.values) / 24)
        return [(peak / float(end + move), lows) for end in ends for move in moves]

    def _asymmetric_guesses(self) -> list[tuple[Floats, Floats]]:
        """Fits that put the minimum and the maximum a little inside or outside the levels."""
        steps, low = self.min_max()
        width = steps * self.levels.high
        moves = np.array([-0.35, 0.05, 0.45], np.float32)
        starts = [(width / (self.levels.high + a + b), a) for a in moves for b in moves]
        return [(steps, low + below * steps) for steps, below in starts]
