"""Estimates what each tensor would add to the KL divergence, in each type that it could take.

A short text is run once for each layer, with only that layer rounded to a probe type, and the
divergence is measured at the logits. It is divided among the layer's matrices by how much each
changes the layer's output. For another type, that share is scaled by the ratio of the type's
weighted error to the probe's.
"""

import numpy as np

from jumpseat.formats import codec
from jumpseat.formats.mixes import apply_fallback
from jumpseat.formats.types import Q4_0
from jumpseat.progress import Progress
from jumpseat.quantize.arrays import Array, Floats, to_numpy
from jumpseat.quantize.budget import TensorUnit, TypeOption, list_candidate_types
from jumpseat.quantize.calibration import Windows
from jumpseat.quantize.layer import ATTN_OUTPUT, GATE_UP, GROUP_OF, Layer
from jumpseat.quantize.network import EMBEDDING, FloatNetwork, linear

_TEXT_SLICE = slice(2), slice(128)  # windows, tokens: few, as the cost is quadratic in depth
_SAMPLE_ROWS = 32  # rows on which types are compared
# The engine multiplies by gate and up in one pass, so they must have the same type.
_UNITS = [GATE_UP.matrices, *((name,) for name in GROUP_OF if name not in GATE_UP.matrices)]


def estimate_options(
    network: FloatNetwork, windows: Windows, progress: Progress
) -> dict[TensorUnit, list[TypeOption]]:
    ids, table, layers = windows[_TEXT_SLICE], network.read_tensor(EMBEDDING), network.shape.layers
    full, copies = network.embed(ids, table), [network.embed(ids, _round_to_probe(table))]
    layer_options: list[
        dict[TensorUnit, list[TypeOption]]
    ] = []  # losses as fractions of the layer's
    for index in range(layers):
        layer = Layer(network, index, network.read_layer(index), {})
        layer.trace(full)
        copies = [network.run_layer(index, x, layer.weights) for x in copies]
        options, probe_delta = _apportion_layer_loss(layer, full)
        layer_options.append(options)
        copies.append(layer.output + probe_delta)
        full = layer.output
        progress(index + 1, layers)

    norm, head = network.read_tensor("output_norm.weight"), network.read_tensor(network.head)

    def log_probs(x: Array, matrix: Floats) -> Floats:
        logits = to_numpy(
            linear(network.apply_final_norm(x, norm), network.backend.to_device(matrix))
        )
        logits -= logits.max(-1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(-1, keepdims=True))
        return logits

    reference = log_probs(full, head)

    def divergence(x: Array, matrix: Floats = head) -> float:
        return max(
            float((np.exp(reference) * (reference - log_probs(x, matrix))).sum(-1).mean()), 1e-9
        )

    by_table, *by_layer = map(divergence, copies)
    by_head, head_input = (
        divergence(full, _round_to_probe(head)),
        to_numpy(network.apply_final_norm(full, norm)),
    )
    options_by_unit: dict[TensorUnit, list[TypeOption]] = {
        (EMBEDDING,): _estimate_type_losses([table], np.ones_like(norm), by_table)
    }
    by_head += by_table if network.head == EMBEDDING else 0
    options_by_unit[network.head,] = _estimate_type_losses(
        [head], (head_input**2).mean((0, 1)), by_head
    )
    for loss, options in zip(by_layer, layer_options, strict=True):
        for unit, unit_options in options.items():
            options_by_unit[unit] = [
                option._replace(loss=option.loss * loss) for option in unit_options
            ]
    return options_by_unit


def _apportion_layer_loss(
    layer: Layer, layer_input: Array
) -> tuple[dict[TensorUnit, list[TypeOption]], Array]:
    """Returns each unit's options, with losses as fractions of the layer's, and the change that
    rounding to the probe type makes in the layer's output."""
    network, weights, token_weights = (
        layer.network,
        layer.weights,
        layer.inputs[ATTN_OUTPUT].token_weights,
    )
    deltas = [
        network.run_layer(
            layer.index, layer_input, weights | {n: _round_to_probe(weights[n]) for n in unit}
        )
        - layer.output
        for unit in _UNITS
    ]
    sizes = [float(((delta * token_weights) ** 2).sum()) + 1e-20 for delta in deltas]
    names = network.map_tensor_names(layer.index)
    return {
        tuple(names[name] for name in unit): _estimate_type_losses(
            [weights[name] for name in unit],
            layer.inputs[GROUP_OF[unit[0]]].mean_squares(weighted=True),
            size / sum(sizes),
        )
        for unit, size in zip(_UNITS, sizes, strict=True)
    }, sum(deltas)


def _estimate_type_losses(
    matrices: list[Floats], importance: Floats, probe_loss: float
) -> list[TypeOption]:
    rows = np.vstack([matrix[:: max(1, len(matrix) // _SAMPLE_ROWS)] for matrix in matrices])

    def error(rounded: Floats) -> float:
        return float(((rounded - rows) ** 2 @ importance).sum()) + 1e-30

    probe = error(_round_to_probe(rows))
    return [
        TypeOption(
            sum(stored.tensor_bytes(matrix.shape) for matrix in matrices),
            probe_loss
            * error(codec.decode(codec.encode(rows, stored, importance), stored))
            / probe,
            stored,
        )
        for stored in list_candidate_types(rows.shape[1])
    ]


def _round_to_probe(matrix: Floats) -> Floats:
    stored = apply_fallback(Q4_0, matrix.shape[1])
    return codec.decode(codec.encode(matrix, stored), stored)
