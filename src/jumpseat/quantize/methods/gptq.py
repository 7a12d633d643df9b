"""GPTQ (Frantar et al., 2022): columns that are not yet rounded make up for those that are.

With the Hessian as U'DU, where U is unit lower triangular in the order of rounding, a row's loss is
the sum of D[j] * (U @ errors)[j] ** 2. So column j is rounded after adding what row j of U makes of
the errors before it. That takes one factorization and no inverse (Chee et al., 2023).

The most active blocks go first, and within a block the most active columns. A block's grid is
searched when its turn comes, so it fits the corrected weights, and the file needs no permutation.
"""

import numpy as np
from numpy.typing import NDArray

from jumpseat.extras import require_extras
from jumpseat.formats import codec
from jumpseat.formats.codec import Codec, QuantGrid
from jumpseat.formats.codecs.grid import Bytes, Integers
from jumpseat.quantize.arrays import Floats
from jumpseat.quantize.layer import GroupInputs, Layer

with require_extras("studio"):
    from scipy import linalg

# Calibration text is short and differs from what the model will read, so its correlations are
# trusted only in part, and less as the number of columns per token grows.
_DAMPING, _DAMPING_FOR_FEW = 0.05, 0.25
_MAX_MASKING = 100  # the factor by which token weights may shrink a channel's importance


def round_matrices(
    layer: Layer, matrices: dict[str, Floats], inputs: GroupInputs | None
) -> dict[str, Bytes]:
    assert inputs
    encoded: dict[str, Bytes] = {}
    hessian = damp_hessian(
        inputs.gram, _DAMPING + _DAMPING_FOR_FEW * len(inputs.gram) / inputs.tokens
    )
    for stored in {layer.types[name] for name in matrices}:
        names = [name for name in matrices if layer.types[name] == stored]
        stacked = np.vstack([matrices[name] for name in names])
        if stored.block == 1:
            data = codec.encode(stacked, stored)
        else:
            coder = codec.codec_for(stored, stacked.shape[1])
            type_hessian = restore_masked_channels(hessian, inputs) if coder.group > 1 else hessian
            data = coder.pack(*round_with_feedback(stacked, type_hessian, coder))
        ends = np.cumsum([len(matrices[name]) for name in names])
        encoded |= dict(zip(names, np.split(data, ends[:-1]), strict=True))
    return encoded


def damp_hessian(gram: Floats, share: float) -> Floats:
    """Adds to each diagonal entry a share of itself and of the median entry.

    The mean entry is not used, since a few outliers would dominate it.
    """
    sizes, result = gram.diagonal(), gram.copy()
    np.fill_diagonal(result, sizes + share * (sizes + np.median(sizes)) + 1e-20)
    return result


def restore_masked_channels(hessian: Floats, inputs: GroupInputs) -> Floats:
    """Restores the unweighted importance of channels that only a text's first token activates.

    A lattice has no zero and gives up the sign of the weight that seems to matter least, so it can
    ruin such a column, and with it the token that all others attend to.
    """
    unweighted, sizes = inputs.mean_squares(), hessian.diagonal()
    unweighted *= np.median(inputs.gram.diagonal()) / (np.median(unweighted) + 1e-20)
    if not (masked := unweighted > _MAX_MASKING * sizes).any():
        return hessian
    result = hessian.copy()
    np.fill_diagonal(result, np.where(masked, unweighted, sizes))
    return result


def round_with_feedback(
    matrix: Floats, hessian: Floats, coder: Codec
) -> tuple[Integers, QuantGrid]:
    """Rounds the columns in turn, and corrects each for the errors of those before it."""
    order = _order_by_activity(hessian.diagonal(), coder)
    backwards = np.ix_(order[::-1], order[::-1])
    factor = linalg.cholesky(hessian[backwards].T, overwrite_a=True, check_finite=False)[::-1, ::-1]
    roots = factor.diagonal()
    feedback, costs = np.ascontiguousarray(factor / roots[:, None]), roots**2

    original = matrix.T[order]  # [columns in their turn, rows], as are the errors
    errors, integers, grids = np.empty_like(original), np.empty(original.shape, np.int8), {}
    for first in range(0, len(order), coder.block):
        block = slice(first, first + coder.block)
        number, places = order[first] // coder.block, order[block] % coder.block
        inner, inverse = feedback[block, block], places.argsort()
        corrected = original[block] + _propagate_errors(
            inner, feedback[block, :first] @ errors[:first]
        )
        grid = grids[number] = coder.fit(
            np.ascontiguousarray(corrected[inverse].T), costs[block][inverse]
        )
        block_errors = np.empty_like(corrected)
        for at in range(0, coder.block, coder.group):
            group = slice(at, at + coder.group)
            target = corrected[group] + _propagate_errors(
                inner[group, group], inner[group, :at] @ block_errors[:at]
            )
            chosen = coder.round(target.T, grid, places[at], costs[block][group])
            block_errors[group] = corrected[group] - coder.dequantize(chosen, grid, places[at]).T
            integers[order[block][group]] = chosen.T
        errors[block] = original[block] - corrected + block_errors
    return np.ascontiguousarray(integers.T), QuantGrid.join([grids[n] for n in sorted(grids)])


def _order_by_activity(activity: Floats, coder: Codec) -> NDArray[np.intp]:
    """Returns the columns, most active first. Blocks stay whole, and so do the groups of columns
    that a lattice rounds together."""
    groups = activity.reshape(-1, coder.block // coder.group, coder.group).max(-1)
    columns = np.arange(len(activity)).reshape(*groups.shape, -1)
    within = np.take_along_axis(columns, np.argsort(-groups, kind="stable")[..., None], axis=1)
    return within[np.argsort(-groups.max(-1), kind="stable")].reshape(-1)


def _propagate_errors(feedback: Floats, corrections: Floats) -> Floats:
    """Returns the update that earlier errors call for in a run of columns not yet rounded."""
    if len(feedback) == 1:
        return corrections
    updates: Floats = linalg.solve_triangular(feedback, corrections, lower=True, check_finite=False)
    return updates
