"""IQ2_XXS and IQ3_XXS: the magnitudes of 8 or 4 weights are one of 256 points of a lattice.

Eight weights store seven signs, and the eighth makes the number of negative ones even.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from jumpseat.extras import require_extras
from jumpseat.formats.codecs.blocks import Codec
from jumpseat.formats.codecs.fields import SCALE
from jumpseat.formats.codecs.grid import Bytes, Floats, Levels, safe_divide
from jumpseat.formats.codecs.search import SpanSearch, dot
from jumpseat.formats.types import IQ2_XXS, StoredType

_GROUP = 8
_CHUNK = 1024  # vectors whose distances to all points stay in the cache
_EMPHASIS = 6
_SIGN_SHIFTS = np.arange(0, 28, 7, dtype=np.uint32)


class Lattice:
    """The codebook of 256 points of one type, with nearest-neighbour search."""

    def __init__(self, points: Floats) -> None:
        self.points, self.size = points, points.shape[1]
        self.magnitudes = np.unique(points)
        self.ranks = np.searchsorted(self.magnitudes, points).astype(np.uint8)
        self.cells = 1 << 16 // self.size  # along each coordinate of `guesses`
        self.cell_width = float(points.max() + points.min() / 2) / self.cells
        # Their product with (w * x, w) is the weighted squared distance from x, less a constant.
        self._terms = np.hstack([-2 * points, points * points]).T.copy()
        self._by_key = np.zeros(self._keys(self.ranks).max() + 1, np.uint8)
        self._by_key[self._keys(self.ranks)] = np.arange(len(points))

    def nearest(self, targets: Floats, weights: Floats) -> NDArray[np.intp]:
        """The index of the nearest point to each row, by weighted squared distance."""
        vectors, found = np.hstack([targets * weights, weights]), np.empty(len(targets), np.intp)
        for first in range(0, len(vectors), _CHUNK):
            part = slice(first, first + _CHUNK)
            (vectors[part] @ self._terms).argmin(1, out=found[part])
        return found

    @cached_property
    def lookup_table(self) -> Bytes:
        """The index of the point nearest to each cell of a coarse grid, for quick searches.

        [size + 1, cells ** size]: with more weight on each coordinate in turn, then on none.
        """
        places = np.indices((self.cells,) * self.size, np.float32).reshape(self.size, -1).T
        centres = (places + 0.5) * self.cell_width
        emphases = 1 + (_EMPHASIS - 1) * np.eye(self.size + 1, self.size, dtype=np.float32)
        found = [self.nearest(centres, np.broadcast_to(w, centres.shape)) for w in emphases]
        return np.array(found, np.uint8)

    def indices(self, ranks: Bytes) -> Bytes:
        return self._by_key.take(self._keys(ranks))

    def _keys(self, ranks: Bytes) -> NDArray[np.int64]:
        return ranks.reshape(-1, self.size) @ len(self.magnitudes) ** np.arange(self.size)


def _target_magnitudes(numbers: Floats, weights: Floats, least: Floats | float) -> Floats:
    """Magnitudes of [groups, 8, ...], of which the cheapest is negated in a group with odd signs.

    A wrong sign puts a weight at about the least magnitude on the other side of zero.
    """
    sizes = np.abs(numbers)
    costs = weights * sizes * (sizes + 3 * least)
    odd = np.logical_xor.reduce(numbers < 0, axis=1, keepdims=True)
    cheapest = costs.argmin(1, keepdims=True)
    chosen = np.take_along_axis(sizes, cheapest, 1)
    np.put_along_axis(sizes, cheapest, np.where(odd, -chosen, chosen), 1)
    return sizes


class _LatticeSpanSearch(SpanSearch):
    """The step search for a lattice type. It fits magnitudes, and rounds by the lookup table."""

    def __init__(self, values: Floats, weights: Floats, levels: Levels, lattice: Lattice) -> None:
        self._lattice, count = lattice, values.shape[1]
        self._rms_step = np.sqrt(dot(values, values) / len(values) / np.mean(lattice.points**2))
        groups, masses = (part.reshape(-1, _GROUP, count) for part in (values, weights))
        targets = _target_magnitudes(groups, masses, self._rms_step * lattice.magnitudes[0])
        super().__init__(targets.reshape(values.shape), weights, levels, None)
        masses = weights.reshape(-1, lattice.size, count)
        others = (masses.sum(1) - masses.max(1)) / (lattice.size - 1)
        emphasized = np.where(
            masses.max(1) > _EMPHASIS**0.5 * others, masses.argmax(1), lattice.size
        )
        self._tables = emphasized * lattice.lookup_table.shape[1]
        self._places = lattice.cells ** np.arange(lattice.size, dtype=np.float32)[::-1]

    def round(self, steps: Floats, lows: Floats) -> Floats:
        lattice = self._lattice
        cells = self.values * safe_divide(1 / lattice.cell_width, steps)
        np.floor(cells.clip(0, lattice.cells - 1, out=cells), out=cells)
        keys = self._places @ cells.reshape(-1, lattice.size, len(steps))
        indices = lattice.lookup_table.take(keys.astype(np.intp) + self._tables)
        points: Floats = lattice.points.take(indices, 0)
        return points.swapaxes(1, 2).reshape(cells.shape)

    def min_max(self) -> tuple[Floats, Floats]:
        return np.abs(self.values).max(0) / self.levels.high, np.zeros_like(self.mass)

    def _initial_guesses(self) -> list[tuple[Floats, Floats]]:
        steps, lows = self.min_max()
        tried = (self._rms_step, (0.8, 0.88, 0.96, 1.04, 1.13, 1.25)), (steps, (0.9, 1.15, 1.4))
        return [(base * np.float32(size), lows) for base, sizes in tried for size in sizes]


@dataclass(frozen=True, kw_only=True)
class LatticeCodec(Codec):
    """The codec of IQ2_XXS or IQ3_XXS.

    A span stores the indices of its points, and a word that holds four groups of seven signs and
    its factor. After the scale, IQ2_XXS stores span after span, and IQ3_XXS all indices and then
    all words.
    """

    lattice: Lattice

    def _make_search(self, values: Floats, weights: Floats) -> SpanSearch:
        return _LatticeSpanSearch(values, weights, self.levels, self.lattice)

    def _nearest(self, numbers: Floats, weights: Floats) -> Floats:
        weights, size = np.broadcast_to(weights, numbers.shape), self.lattice.size
        groups, masses = numbers.reshape(-1, _GROUP), weights.reshape(-1, _GROUP)
        targets = _target_magnitudes(groups, masses, self.lattice.magnitudes[0])
        indices = self.lattice.nearest(targets.reshape(-1, size), masses.reshape(-1, size))
        points = self.lattice.points.take(indices, 0).reshape(groups.shape)
        return np.where((groups < 0) ^ np.signbit(targets), -points, points).reshape(numbers.shape)

    def _write(self, parts: dict[str, Bytes]) -> Bytes:
        count = len(parts["scale"])
        negative, ranks = np.divmod(parts["codes"], np.uint8(len(self.lattice.magnitudes)))
        signs = np.packbits(negative, bitorder="little").reshape(count, -1, 4) & 127
        words = (signs << _SIGN_SHIFTS).sum(2) | parts["factors"].astype(np.uint32) << 28
        halves = self.lattice.indices(ranks), words.astype("<u4").view(np.uint8)
        runs = np.concatenate([half.reshape(count, self._runs, -1) for half in halves], 2)
        return np.hstack([parts["scale"], runs.reshape(count, -1)])

    def _read(self, blocks: Bytes) -> dict[str, Bytes]:
        count, runs = len(blocks), blocks[:, 2:].reshape(len(blocks), self._runs, -1)
        indices, rest = np.split(runs, [self.block // self.lattice.size // self._runs], 2)
        words = rest.reshape(count, -1).copy().view("<u4")
        signs = (words[..., None] >> _SIGN_SHIFTS & 127).astype(np.uint8)
        negative = np.unpackbits(signs | np.bitwise_count(signs) << 7, bitorder="little")
        codes = self.lattice.ranks.take(indices, 0).ravel() + negative * len(
            self.lattice.magnitudes
        )
        return {
            "scale": blocks[:, :2].copy(),
            "offset": np.zeros((count, 2), np.uint8),
            "codes": codes.reshape(count, -1),
            "factors": (words >> 28).astype(np.uint8),
        }

    @property
    def _runs(self) -> int:
        return self.block // self.span if self.stored == IQ2_XXS else 1


@cache
def lattice_codec(stored: StoredType) -> Codec:
    with require_extras("studio"):
        from gguf import quants
    reference = getattr(quants, stored.name)
    reference.init_grid()
    lattice = Lattice(reference.grid.reshape(reference.grid_shape))
    unit = 1 / 4 if stored == IQ2_XXS else 1 / 2
    return LatticeCodec(
        stored,
        Levels([*lattice.magnitudes, *-lattice.magnitudes]),
        (SCALE,),
        factors=Levels((code + 0.5) * unit for code in range(16)),
        group=_GROUP,
        lattice=lattice,
    )
