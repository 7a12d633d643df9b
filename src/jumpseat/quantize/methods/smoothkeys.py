"""QServe's SmoothAttention (Lin et al., 2024), for a cache of 4 bits: the keys' large channels
shrink by the root of their peak, and the queries' grow to match.
"""

import numpy as np

from jumpseat.quantize.arrays import to_numpy
from jumpseat.quantize.layer import QKV, Layer, scale_outputs
from jumpseat.quantize.network import linear


def smooth(layer: Layer) -> None:
    weights, inputs, size = layer.weights, layer.inputs[QKV], layer.network.shape.head_size
    keys = to_numpy(linear(inputs.values, inputs.backend.to_device(weights["attn_k.weight"])))
    keys = (keys + weights.get("attn_k.bias", 0)).reshape(inputs.tokens, -1, size)
    # If the keys have a per-head norm, the scales must fold into it, and all heads share it.
    has_head_norm = "attn_k_norm.weight" in weights
    if has_head_norm:
        keys = keys.reshape(-1, 1, size)
        keys *= weights["attn_k_norm.weight"] / np.sqrt((keys**2).mean(-1, keepdims=True) + 1e-12)
    # The two channels of a RoPE pair need one scale, and either can reach the pair's length.
    peaks = np.hypot(keys, keys[..., layer.network.find_rope_partners()]).max(0) + 1e-12
    scales = np.sqrt(peaks / np.median(peaks, axis=1, keepdims=True)).clip(1 / 16, 16).reshape(-1)
    suffix, channels = "_norm" if has_head_norm else "", np.arange(scales.size)
    query_scales = scales if has_head_norm else scales[layer.repeat_for_query_heads(channels)]
    weights |= scale_outputs(weights, f"attn_k{suffix}", 1 / scales)
    weights |= scale_outputs(weights, f"attn_q{suffix}", query_scales)
