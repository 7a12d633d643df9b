"""Gemma 3's text model: norms around each block and on each head, GeGLU, and sliding windows."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from jumpseat.errors import JumpseatError
from jumpseat.formats.checkpoint import Checkpoint
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.writer import Tensor
from jumpseat.models.architectures import decoder, rope
from jumpseat.models.plan.builder import PlanBuilder
from jumpseat.models.plan.ops import Activation, Pairing

ROLE = decoder.ROLE

_LAYER = {
    **decoder.LAYER,
    **decoder.HEAD_NORMS,
    "post_attention_layernorm": "post_attention_norm",
    "pre_feedforward_layernorm": "ffn_norm",
    "post_feedforward_layernorm": "post_ffw_norm",
}
_WINDOW = "gemma3.attention.sliding_window"
_PATTERN = "gemma3.attention.sliding_window_pattern"  # every nth layer sees all; or a flag a layer
_LOCAL_BASE = "gemma3.rope.freq_base_swa"


def convert(checkpoint: Checkpoint) -> decoder.ConvertedModel:
    config = checkpoint.config
    if "text_config" in config:
        raise JumpseatError(
            f"{checkpoint.folder} is a multimodal Gemma 3, with its text model inside text_config. "
            "Use a text-only checkpoint (gemma3_text), or a GGUF file of this one."
        )
    if config.get("hidden_activation", "gelu_pytorch_tanh") != "gelu_pytorch_tanh":
        raise checkpoint.refuse("hidden_activation", config["hidden_activation"])
    global_rope, local_base = _read_rope_config(checkpoint)
    metadata, tensors = decoder.convert(
        checkpoint, "gemma3", _LAYER, head_size=256, tied=True, rope_config=global_rope
    )
    layers = metadata["gemma3.block_count"]
    metadata |= {
        _WINDOW: checkpoint.integer("sliding_window", 4096),
        _PATTERN: _convert_window_pattern(checkpoint, layers),
        _LOCAL_BASE: local_base,
    }
    # GGUF has no entry for the scale of attention, so any other goes into the queries' norm.
    keys = "embedding_length", "attention.head_count", "attention.key_length"
    implied = _query_scalar(layers, *(metadata[f"gemma3.{key}"] for key in keys))
    wanted = checkpoint.check_positive(
        "query_pre_attn_scalar", config.get("query_pre_attn_scalar", 256)
    )
    return metadata, [_as_stored(tensor, math.sqrt(implied / wanted)) for tensor in tensors]


def _read_rope_config(checkpoint: Checkpoint) -> tuple[dict[str, Any], float]:
    """The RoPE settings of the full-attention layers, and the base of the sliding-window ones."""
    config = checkpoint.config
    by_kind = config.get("rope_parameters") or {}
    global_rope = {
        "rope_theta": config.get("rope_theta", 1e6),
        **(by_kind.get("full_attention") or {}),
        **(config.get("rope_scaling") or {}),
    }
    local_rope = by_kind.get("sliding_attention") or {}
    if rope.scaling_type(local_rope) != "default" or rope.scaling_type(by_kind) != "default":
        raise checkpoint.refuse("rope_parameters", by_kind)
    base = local_rope.get("rope_theta", config.get("rope_local_base_freq", 1e4))
    return global_rope, checkpoint.check_positive("rope_local_base_freq", base)


def _convert_window_pattern(checkpoint: Checkpoint, layers: int) -> Any:
    kinds = checkpoint.config.get("layer_types")
    if kinds is None:
        return checkpoint.integer("sliding_window_pattern", 6)
    if len(kinds) != layers or not set(kinds) <= {"sliding_attention", "full_attention"}:
        raise checkpoint.refuse("layer_types", kinds)
    slides = [kind == "sliding_attention" for kind in kinds]
    period = [*slides, False].index(False) + 1
    return period if slides == [(n + 1) % period > 0 for n in range(layers)] else np.array(slides)


def _query_scalar(layers: int, width: int, heads: int, head_size: int) -> int:
    """The query_pre_attn_scalar that GGUF implies: the head size, except in 27B (62 layers)."""
    return max(width // heads, 1) if layers == 62 else head_size


def _as_stored(tensor: Tensor, query_factor: float) -> Tensor:
    """Adds 1 to a norm's weight, which checkpoints store less 1, and scales the queries' norm."""
    if not tensor.name.endswith("norm.weight"):
        return tensor
    factor = np.float32(query_factor if "attn_q_norm" in tensor.name else 1)
    return replace(tensor, values=lambda: (tensor.values() + np.float32(1)) * factor)


def plan(p: PlanBuilder) -> None:
    layers, width, heads, _, head_size = decoder.read_shape(p.file, "gemma3")
    decoder.plan(
        p,
        "gemma3",
        Pairing.HALVES,
        activation=Activation.GELU_TANH,
        head_norms=True,
        post_norms=True,
        embedding_scale=math.sqrt(width),
        attention_scale=1 / math.sqrt(_query_scalar(layers, width, heads, head_size)),
        sliding=_read_sliding_window(p.file, layers),
    )


def _read_sliding_window(file: GgufFile, layers: int) -> decoder.SlidingWindow | None:
    window, base = file.integer(_WINDOW, default=0, least=0), file.real(_LOCAL_BASE, default=1e4)
    if not window:
        return None
    if isinstance(flags := file.metadata.get(_PATTERN), np.ndarray):
        if len(flags) != layers:
            raise file.damage_error(f"{_PATTERN} does not fit its layers")
        return decoder.SlidingWindow(window, base, lambda layer: bool(flags[layer]))
    period = file.integer(_PATTERN, default=6)
    return decoder.SlidingWindow(window, base, lambda layer: (layer + 1) % period > 0)
