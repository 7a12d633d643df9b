"""Refitting: a ridge regression adjusts each matrix before it is rounded, so that it maps the
rounded model's inputs to the float model's outputs.

This cancels the part of all earlier errors that the matrix's inputs can predict.
"""

import numpy as np

from jumpseat.extras import require_extras
from jumpseat.quantize.arrays import Array, Floats, to_numpy
from jumpseat.quantize.layer import GroupInputs, Layer, MatrixGroup
from jumpseat.quantize.methods.gptq import damp_hessian
from jumpseat.quantize.network import linear

with require_extras("studio"):
    from scipy import linalg

# Most of an earlier error cannot be predicted, and a fit to that part adds error on other text.
# The ridge penalty prevents that, and grows with the number of unknowns per token.
_RIDGE = 3


def refit_matrices(
    layer: Layer, group: MatrixGroup, inputs: GroupInputs, residual: Array | None
) -> dict[str, Floats]:
    """Returns the group's adjusted matrices. `inputs` and `residual` are the rounded model's."""
    matrices = {name: layer.weights[name] for name in group.matrices}
    error = layer.inputs[group].values - inputs.values
    if residual is None:
        change = _solve_ridge(error, inputs)
        return {name: matrix + matrix @ change for name, matrix in matrices.items()}
    ((name, matrix),) = matrices.items()
    error = linear(error, inputs.backend.to_device(matrix)) + layer.residuals[group] - residual
    return {name: matrix + _solve_ridge(error, inputs)}


def _solve_ridge(target: Array, inputs: GroupInputs) -> Floats:
    """Returns the matrix whose product with the inputs comes nearest to `target`."""
    rows = inputs.values.reshape(inputs.tokens, -1)
    cross = to_numpy(rows.T @ (target * inputs.token_weights**2).reshape(inputs.tokens, -1))
    ridged = damp_hessian(inputs.gram, _RIDGE * len(cross) / inputs.tokens)
    factor = linalg.cho_factor(ridged.T, overwrite_a=True, check_finite=False)
    solved: Floats = linalg.cho_solve(factor, cross / np.float32(inputs.tokens), check_finite=False)
    return solved.T
