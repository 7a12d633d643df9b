"""OmniQuant (Shao et al., 2023): learns a layer's clipping and channel scales together, so that the
rounded layer's output matches the float layer's. Rounding uses the straight-through estimator.

The paper's shifts are left out: they need biases, which these families' norms do not have.
"""

import math

from jumpseat.extras import require_extras
from jumpseat.formats.codec import Codec, codec_for
from jumpseat.quantize.arrays import Array, to_numpy
from jumpseat.quantize.layer import ATTN_OUTPUT, GROUP_OF, GROUPS, Layer
from jumpseat.quantize.methods import smoothquant

with require_extras("tune"):
    import torch

_EPOCHS = 2
# These set the learning rates: how far a random walk would move a log-scale or a log-clip over the
# whole run. A short run takes larger steps.
_SCALE_DISTANCE, _CLIP_DISTANCE = 0.1, 0.05


def learn(layer: Layer, layer_input: Array, activations: str) -> None:
    """Learns scales and clipping. Folds the scales into the layer, and sets each matrix's grid."""
    smoothquant.smooth(layer, activations, compensated=False)  # the paper's starting point
    to_device, token_weights = (
        layer.network.backend.to_device,
        layer.inputs[ATTN_OUTPUT].token_weights,
    )
    full = {name: to_device(values) for name, values in layer.weights.items()}
    coders = {
        name: codec_for(layer.types[name], full[name].shape[1])
        for name in GROUP_OF
        if layer.types[name].block > 1
    }

    def zeros(*shape: int) -> Array:
        return torch.zeros(shape, device=layer_input.device, requires_grad=True)

    scales = {group: zeros(len(full[f"{group.source}.weight"])) for group in GROUPS}
    clips = {
        name: zeros(1 + coder.has_offsets, len(full[name]), full[name].shape[1] // coder.span)
        for name, coder in coders.items()
    }

    def loss(window: slice) -> Array:
        weights = full
        for group, log_scales in scales.items():
            weights = layer.scale_channels(weights, group, log_scales.exp())
        weights |= {
            name: _fake_quantize(weights[name], clips[name], coders[name]) for name in coders
        }
        output = layer.network.run_layer(layer.index, layer_input[window], weights)
        return ((output - layer.output[window]) * token_weights[window]).square().mean()

    steps = _EPOCHS * len(layer_input)
    groups = [
        {"params": list(learned.values()), "lr": distance / math.sqrt(steps)}
        for learned, distance in ((scales, _SCALE_DISTANCE), (clips, _CLIP_DISTANCE))
    ]
    optimizer = torch.optim.Adam(groups, eps=1e-15)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for step in range(steps):
        first = step % len(layer_input)
        loss(slice(first, first + 1)).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()

    for group, log_scales in scales.items():
        layer.fold_scales(group, to_numpy(log_scales.exp()))
    for name, coder in coders.items():
        steps_and_lows = _compute_steps_and_lows(to_device(layer.weights[name]), clips[name], coder)
        layer.grids[name] = coder.nearest_grid(*map(to_numpy, steps_and_lows))


def _compute_steps_and_lows(matrix: Array, clips: Array, coder: Codec) -> tuple[Array, Array]:
    """Returns each span's step and offset, for levels that reach its clipped extremes."""
    spans, levels = matrix.detach().unflatten(1, (-1, coder.span)), coder.levels
    low, high = spans.amin(-1), spans.amax(-1)
    if coder.has_offsets:
        low, high = low * clips[0].exp(), high * clips[1].exp()
        return (high - low) / levels.high, low
    peaks = torch.where(-low >= high, low, high) * clips[0].exp()
    return peaks / max(levels.low, levels.high, key=abs), torch.zeros_like(peaks)


def _fake_quantize(matrix: Array, clips: Array, coder: Codec) -> Array:
    steps, lows = (part[..., None] for part in _compute_steps_and_lows(matrix, clips, coder))
    steps = torch.where(steps.abs() > 1e-12, steps, 1e-12)
    numbers = (matrix.unflatten(1, (-1, coder.span)) - lows) / steps
    numbers = numbers.clamp(coder.levels.low, coder.levels.high)
    nearest = torch.asarray(coder.levels.nearest(to_numpy(numbers)), device=numbers.device)
    return ((numbers + (nearest - numbers.detach())) * steps + lows).flatten(1)
