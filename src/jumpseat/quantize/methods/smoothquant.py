"""SmoothQuant (Xiao et al., 2022): large input channels shrink, and their weights grow to match.

A channel's scale is activation ** strength / weight ** (1 - strength). It is folded into the norm
or the rows that produce the channel, so the file stays standard. Each matrix group takes the
strength that gives the least error from rounding both weights and activations, or is left unscaled.
"""

import numpy as np

from jumpseat.formats import codec
from jumpseat.formats.codecs.grid import safe_divide
from jumpseat.formats.types import StoredType
from jumpseat.quantize.arrays import Floats, to_numpy
from jumpseat.quantize.layer import ATTN_OUTPUT, FFN_DOWN, GATE_UP, QKV, Layer, MatrixGroup

_STRENGTHS = np.linspace(0, 0.9, 10).tolist()
_SAMPLE_SIZE = 128  # rows of each matrix, and tokens, on which a strength is judged
_SCALE_LIMITS = 1 / 16, 256  # within these, block scales stay accurate in F16
# GPTQ makes up for most of the error in the most active channels, so these need less protection.
_COMPENSATED_POWER = 0.6


def smooth(layer: Layer, activations: str, compensated: bool) -> None:
    """Smooths every group of the layer. `compensated` says that GPTQ will do the rounding."""
    # The last two go last because they scale rows of the matrices that the first two measure.
    for group in (QKV, GATE_UP, ATTN_OUTPUT, FFN_DOWN):
        layer.fold_scales(group, search_scales(layer, group, activations, compensated))


def search_scales(
    layer: Layer, group: MatrixGroup, activations: str, compensated: bool = False
) -> Floats:
    inputs, channels = layer.inputs[group], layer.map_source_channels(group)
    squares = inputs.mean_squares(weighted=True)
    importance = squares
    if compensated:
        importance = squares**_COMPENSATED_POWER * np.median(squares) ** (1 - _COMPENSATED_POWER)
    # Each matrix counts by its error relative to its output.
    powers = {name: (layer.weights[name] ** 2).mean(0) for name in group.matrices}
    shares = {name: safe_divide(1, power @ squares) for name, power in powers.items()}
    column_weights = np.sum([shares[name] * powers[name] for name in powers], axis=0)
    step = max(1, inputs.tokens // _SAMPLE_SIZE) | 1  # odd, to sample many positions
    x, token_weights = (
        to_numpy(part.reshape(inputs.tokens, -1)[::step])
        for part in (inputs.values, inputs.token_weights)
    )

    def error(scales: Floats) -> float:
        columns = scales[channels]
        noise = _compute_activation_errors(x / columns, activations, (inputs.peaks / columns).max())
        total = ((noise * token_weights) ** 2).mean(0) @ (column_weights * columns**2)
        for name in group.matrices:
            rows = layer.weights[name][:: max(1, len(layer.weights[name]) // _SAMPLE_SIZE)]
            noise = _compute_weight_errors(rows * columns, layer.types[name])
            total += shares[name] * (noise**2).mean(0) @ (importance / columns**2)
        return float(total)

    def max_by_channel(sizes: Floats) -> Floats:
        largest = np.zeros(channels.max() + 1, np.float32)
        np.maximum.at(largest, channels, sizes)
        return np.maximum(largest, 1e-12)

    # Peaks set a per-token or per-tensor step. For short blocks, the RMS matters instead.
    activation_sizes = max_by_channel(
        inputs.peaks if activations in ("token", "tensor") else np.sqrt(squares)
    )
    weight_sizes = max_by_channel(np.sqrt(column_weights))
    candidates = [
        activation_sizes**strength / weight_sizes ** (1 - strength) for strength in _STRENGTHS
    ]
    return min(
        [
            np.ones_like(activation_sizes),
            *((s / np.median(s)).clip(*_SCALE_LIMITS) for s in candidates),
        ],
        key=error,
    )


def _compute_weight_errors(rows: Floats, stored: StoredType) -> Floats:
    if stored.block == 1:
        return np.zeros_like(rows)
    coder = codec.codec_for(stored, rows.shape[1])
    grid = coder.fit_min_max(rows)
    return rows - coder.dequantize(coder.round(rows, grid), grid)


def _compute_activation_errors(x: Floats, activations: str, peak: float) -> Floats:
    if activations == "float":
        return np.zeros_like(x)
    parts = x.reshape(-1, 32) if activations == "blocks" and x.shape[1] % 32 == 0 else x
    peaks = np.full(1, peak, np.float32) if activations == "tensor" else abs(parts).max(1)
    steps = peaks[:, None] / 127
    errors: Floats = parts - np.rint(safe_divide(parts, steps)) * steps
    return errors.reshape(x.shape)
