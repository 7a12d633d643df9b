"""Rounding with an importance matrix: scales are searched for the least column-weighted error."""

from jumpseat.formats import codec
from jumpseat.formats.codecs.grid import Bytes
from jumpseat.quantize.arrays import Floats
from jumpseat.quantize.layer import GroupInputs, Layer


def round_matrices(
    layer: Layer, matrices: dict[str, Floats], inputs: GroupInputs | None
) -> dict[str, Bytes]:
    return {
        name: codec.encode(matrix, layer.types[name], layer.importance[name])
        for name, matrix in matrices.items()
    }
