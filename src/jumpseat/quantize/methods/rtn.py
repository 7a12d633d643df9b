"""Round to nearest: each weight on its own, with no knowledge of the inputs."""

from jumpseat.formats import codec
from jumpseat.formats.codecs.grid import Bytes
from jumpseat.quantize.arrays import Floats
from jumpseat.quantize.layer import GroupInputs, Layer


def round_matrices(
    layer: Layer, matrices: dict[str, Floats], inputs: GroupInputs | None
) -> dict[str, Bytes]:
    return {name: _round_matrix(layer, name, matrix) for name, matrix in matrices.items()}


def _round_matrix(layer: Layer, name: str, matrix: Floats) -> Bytes:
    if name not in layer.grids:
        return codec.encode(matrix, layer.types[name])
    coder, grid = codec.codec_for(layer.types[name], matrix.shape[1]), layer.grids[name]
    return coder.pack(coder.round(matrix, grid), grid)
