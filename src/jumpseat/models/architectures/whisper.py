"""Whisper: an encoder of log-mel frames, of any length up to its window, and a text decoder."""

from typing import Any

import numpy as np

from jumpseat.formats.checkpoint import Checkpoint
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.writer import Tensor
from jumpseat.models.plan.builder import PlanBuilder
from jumpseat.models.plan.ops import Activation, Index, Mask, Norm, Selection
from jumpseat.models.tokenizers import vocabulary

ROLE = "speech recogniser"

_EPSILON = 1e-5
_PARTS = {"q_proj": "q", "k_proj": "k", "v_proj": "v", "out_proj": "output"}
_OUTER_MODULES = {"embed_positions": "position_embd", "layer_norm": "output_norm"}
_ENCODER_LAYER = {
    "self_attn_layer_norm": "attn_norm",
    **{f"self_attn.{old}": f"attn_{new}" for old, new in _PARTS.items()},
    "final_layer_norm": "ffn_norm",
    "fc1": "ffn_up",
    "fc2": "ffn_down",
}
_DECODER_LAYER = {
    **_ENCODER_LAYER,
    "encoder_attn_layer_norm": "cross_attn_norm",
    **{f"encoder_attn.{old}": f"cross_attn_{new}" for old, new in _PARTS.items()},
}


def convert(checkpoint: Checkpoint) -> tuple[dict[str, Any], list[Tensor]]:
    config = checkpoint.config
    generation = config | checkpoint.json("generation_config.json", optional=True)
    metadata: dict[str, Any] = {
        "whisper.mel_count": config["num_mel_bins"],
        "whisper.embedding_length": config["d_model"],
        "whisper.enc.context_length": config["max_source_positions"],
        "whisper.dec.context_length": config["max_target_positions"],
        "whisper.multilingual": bool(generation.get("is_multilingual")),
        "whisper.suppress_tokens": np.array(generation["suppress_tokens"], np.int32),
        **vocabulary.convert_as_json(checkpoint),
    }
    tensors = checkpoint.modules({"model.decoder.embed_tokens": "token_embd"})
    for tensor in checkpoint.modules(
        {"conv1": "conv1", "conv2": "conv2"}, "model.encoder.", "enc."
    ):
        tensors.append(_as_matrix(tensor) if len(tensor.shape) == 3 else tensor)
    for old, new, names in (("encoder", "enc", _ENCODER_LAYER), ("decoder", "dec", _DECODER_LAYER)):
        metadata[f"whisper.{new}.block_count"] = config[f"{old}_layers"]
        metadata[f"whisper.{new}.head_count"] = config[f"{old}_attention_heads"]
        tensors += checkpoint.modules(_OUTER_MODULES, f"model.{old}.", f"{new}.")
        for layer in range(config[f"{old}_layers"]):
            tensors += checkpoint.modules(
                names, f"model.{old}.layers.{layer}.", f"{new}.blk.{layer}."
            )
    return metadata, tensors


def _as_matrix(kernel: Tensor) -> Tensor:
    """[output][channel][tap] becomes [output][tap, channel], to multiply a window of rows."""
    outputs, channels, taps = kernel.shape
    shape = outputs, taps * channels
    return Tensor(kernel.name, shape, lambda: kernel.values().swapaxes(1, 2).reshape(shape))


def plan(p: PlanBuilder) -> None:
    file = p.file
    encoder_output = _plan_encoder(p, file)
    heads, head_size = _read_head_shape(file, "dec")
    frames = file.integer("whisper.enc.context_length")
    audio_caches = []
    for layer in range(file.integer("whisper.dec.block_count")):
        audio_caches.append(p.cache(heads, head_size, frames))
        p.store_kv(encoder_output, f"dec.blk.{layer}.cross_attn", audio_caches[-1])
    p.program("listen")

    p.start_program()
    x = p.embed("dec.position_embd", Index.BY_POSITION, onto=p.embed("token_embd"))
    for layer, audio in enumerate(audio_caches):
        block = f"dec.blk.{layer}"
        _plan_self_attention(p, x, block, p.cache(heads, head_size), Mask.CAUSAL)
        normed = p.norm(x, f"{block}.cross_attn_norm", Norm.LAYER, _EPSILON)
        attended = p.attend(normed, f"{block}.cross_attn", audio, Mask.FULL)
        p.matmul(attended, f"{block}.cross_attn_output", x)
        _plan_feed_forward(p, x, block)
    normed = p.norm(p.select(x, Selection.KEPT, "kept"), "dec.output_norm", Norm.LAYER, _EPSILON)
    p.program("logits", p.matmul(normed, "token_embd", "logits"))


def _read_head_shape(file: GgufFile, side: str) -> tuple[int, int]:
    heads = file.integer(f"whisper.{side}.head_count")
    return heads, file.integer("whisper.embedding_length") // heads


def _plan_encoder(p: PlanBuilder, file: GgufFile) -> int:
    x = p.features(file.integer("whisper.mel_count"))
    x = p.matmul(p.im2col(x, stride=1), "enc.conv1", "convolved", Activation.GELU)
    x = p.matmul(p.im2col(x, stride=2), "enc.conv2", "audio", Activation.GELU)
    p.embed("enc.position_embd", Index.BY_POSITION, onto=x)
    cache = p.cache(*_read_head_shape(file, "enc"), file.integer("whisper.enc.context_length"))
    for layer in range(file.integer("whisper.enc.block_count")):
        _plan_self_attention(p, x, f"enc.blk.{layer}", cache, Mask.FULL)
        _plan_feed_forward(p, x, f"enc.blk.{layer}")
    return p.norm(x, "enc.output_norm", Norm.LAYER, _EPSILON)


def _plan_self_attention(p: PlanBuilder, x: int, block: str, cache: int, mask: Mask) -> None:
    normed = p.norm(x, f"{block}.attn_norm", Norm.LAYER, _EPSILON)
    p.store_kv(normed, f"{block}.attn", cache)
    p.matmul(p.attend(normed, f"{block}.attn", cache, mask), f"{block}.attn_output", x)


def _plan_feed_forward(p: PlanBuilder, x: int, block: str) -> None:
    normed = p.norm(x, f"{block}.ffn_norm", Norm.LAYER, _EPSILON)
    p.matmul(p.matmul(normed, f"{block}.ffn_up", "hidden", Activation.GELU), f"{block}.ffn_down", x)
