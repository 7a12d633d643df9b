"""GPTQ (Frantar et al., 2022): columns that are not yet rounded make up for those that are.

With the Hessian as U'DU, where U is unit lower triangular in the order of rounding, a row's loss is
the sum of D[j] * (U @ errors)[j] ** 2. So column j is rounded after adding what row j of U makes of
the errors before it. That takes one factorization and no inverse (Chee et al., 2023).

The most active blocks go first, and within a block the most active columns. A block's grid is
searched when its turn comes, so it fits the corrected weights, and the file needs no permutation.
"""

import numpy as np
from numpy.typing import NDArray

from jumpseat.extras import needs
from jumpseat.formats import codec
from jumpseat.formats.codec import Codec, Grid
from jumpseat.formats.codecs.grid import Bytes, Integers
from jumpseat.quantize.arrays import Floats
from jumpseat.quantize.layer import Inputs, Layer

with needs("studio"):
    from scipy import linalg

# Calibration text is short and differs from what the model will read, so its correlations are
# trusted only in part, and the less the more columns there are for each token.
_DAMPING, _DAMPING_FOR_FEW = 0.05, 0.25
_HIDDEN = 100  # times smaller than it is, a channel may seem under the emphasis


def rounded(layer: Layer, matrices: dict[str, Floats], inputs: Inputs | None) -> dict[str, Bytes]:
    assert inputs
    found: dict[str, Bytes] = {}
    hessian = damped(inputs.gram, _DAMPING + _DAMPING_FOR_FEW * len(inputs.gram) / inputs.tokens)
    for stored in {layer.types[name] for name in matrices}:
        names = [name for name in matrices if layer.types[name] == stored]
        stacked = np.vstack([matrices[name] for name in names])
        if stored.block == 1:
            data = codec.encode(stacked, stored)
        else:
            coder = codec.codec_for(stored, stacked.shape[1])
            own = guarded(hessian, inputs) if coder.group > 1 else hessian
            data = coder.pack(*compensated(stacked, own, coder))
        ends = np.cumsum([len(matrices[name]) for name in names])
        found |= dict(zip(names, np.split(data, ends[:-1]), strict=True))
    return found


def damped(gram: Floats, share: float) -> Floats:
    """By each channel's own size and the median's: a mean would be that of a few outliers."""
    sizes, result = gram.diagonal(), gram.copy()
    np.fill_diagonal(result, sizes + share * (sizes + np.median(sizes)) + 1e-20)
    return result


def guarded(hessian: Floats, inputs: Inputs) -> Floats:
    """Gives their full weight back to channels that only a text's first token fills.

    A lattice has no zero and gives up the sign of the weight that seems to matter least, so it
    can ruin such a column, and with it the token that all others attend to.
    """
    plain, sizes = inputs.squares(), hessian.diagonal()
    plain *= np.median(inputs.gram.diagonal()) / (np.median(plain) + 1e-20)
    if not (hidden := plain > _HIDDEN * sizes).any():
        return hessian
    result = hessian.copy()
    np.fill_diagonal(result, np.where(hidden, plain, sizes))
    return result


def compensated(matrix: Floats, hessian: Floats, coder: Codec) -> tuple[Integers, Grid]:
    order = _order(hessian.diagonal(), coder)
    backwards = np.ix_(order[::-1], order[::-1])
    factor = linalg.cholesky(hessian[backwards].T, overwrite_a=True, check_finite=False)[::-1, ::-1]
    roots = factor.diagonal()
    feedback, costs = np.ascontiguousarray(factor / roots[:, None]), roots**2

    wanted = matrix.T[order]  # [columns in their turn, rows], as are the errors
    errors, integers, grids = np.empty_like(wanted), np.empty(wanted.shape, np.int8), {}
    for first in range(0, len(order), coder.block):
        block = slice(first, first + coder.block)
        number, places = order[first] // coder.block, order[block] % coder.block
        inner, back = feedback[block, block], places.argsort()
        best = wanted[block] + _spread(inner, feedback[block, :first] @ errors[:first])
        grid = grids[number] = coder.fit(np.ascontiguousarray(best[back].T), costs[block][back])
        missed = np.empty_like(best)
        for at in range(0, coder.block, coder.group):
            group = slice(at, at + coder.group)
            aim = best[group] + _spread(inner[group, group], inner[group, :at] @ missed[:at])
            chosen = coder.round(aim.T, grid, places[at], costs[block][group])
            missed[group] = best[group] - coder.values(chosen, grid, places[at]).T
            integers[order[block][group]] = chosen.T
        errors[block] = wanted[block] - best + missed
    return np.ascontiguousarray(integers.T), Grid.join([grids[n] for n in sorted(grids)])


def _order(activity: Floats, coder: Codec) -> NDArray[np.intp]:
    """Blocks stay whole, and so do the groups of columns that a lattice rounds together."""
    groups = activity.reshape(-1, coder.block // coder.group, coder.group).max(-1)
    columns = np.arange(len(activity)).reshape(*groups.shape, -1)
    within = np.take_along_axis(columns, np.argsort(-groups, kind="stable")[..., None], axis=1)
    return within[np.argsort(-groups.max(-1), kind="stable")].reshape(-1)


def _spread(feedback: Floats, pushes: Floats) -> Floats:
    """The change that earlier errors ask of columns that are all still free."""
    if len(feedback) == 1:
        return pushes
    moves: Floats = linalg.solve_triangular(feedback, pushes, lower=True, check_finite=False)
    return moves
