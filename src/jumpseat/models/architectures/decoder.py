"""The decoder-only transformer that all language models share.

A layer has RMS norms, grouped-query attention with RoPE, and a gated feed-forward network.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from jumpseat.errors import JumpseatError
from jumpseat.formats.checkpoint import Checkpoint
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.writer import Tensor
from jumpseat.models.architectures import rope
from jumpseat.models.plan.builder import PlanBuilder
from jumpseat.models.plan.ops import MAX_WIDTH, Activation, Mask, Norm, Pairing, Selection
from jumpseat.models.tokenizers import vocabulary

ROLE = "language model"

# The modules of a layer, as transformers and as GGUF name them.
LAYER = {
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}
HEAD_NORMS = {"self_attn.q_norm": "attn_q_norm", "self_attn.k_norm": "attn_k_norm"}

# Settings that would change the output, and that no family implements.
_REFUSED_IN_CHECKPOINTS = (
    *("attn_logit_softcapping", "final_logit_softcapping", "mlp_bias", "quantization_config"),
    *("use_bidirectional_attention", "dual_chunk_attention_config"),
)
# The same in GGUF, each with the value that has no effect.
_REFUSED_IN_FILES = {
    "attn_logit_softcapping": 0,
    "final_logit_softcapping": 0,
    "expert_count": 0,
    "pooling_type": 0,
    "attention.causal": True,
    "rope.scaling.attn_factor": 1,
}

ConvertedModel = tuple[dict[str, Any], list[Tensor]]


def convert(
    checkpoint: Checkpoint,
    architecture: str,
    modules: dict[str, str] = LAYER,
    *,
    head_size: int | None = None,
    tied: bool = False,
    rope_config: dict[str, Any] | None = None,
) -> ConvertedModel:
    """Converts a checkpoint. `head_size` and `tied` are the defaults for what config.json omits."""
    config = checkpoint.config
    _check_settings(checkpoint)
    layers, size = checkpoint.integer("num_hidden_layers"), checkpoint.integer("vocab_size")
    heads, width = checkpoint.integer("num_attention_heads"), checkpoint.integer("hidden_size")
    head_size = checkpoint.integer("head_dim", head_size or width // heads)
    metadata, tensors = rope.convert(
        checkpoint, architecture, head_size, rope_config or rope.read_config(checkpoint)
    )
    table = checkpoint.tensor("model.embed_tokens.weight", "token_embd.weight")
    if table.shape != (size, width) or size > MAX_WIDTH:
        raise shape_error(checkpoint, table)
    tensors += [table, *checkpoint.modules({"model.norm": "output_norm"})]
    if not config.get("tie_word_embeddings", tied):
        tensors += checkpoint.modules({"lm_head": "output"})
    for layer in range(layers):
        tensors += checkpoint.modules(modules, f"model.layers.{layer}.", f"blk.{layer}.")
    for tensor in tensors:
        if len(tensor.shape) not in (1, 2) or 0 in tensor.shape:
            raise shape_error(checkpoint, tensor)
    shape = {
        "vocab_size": size,
        "context_length": checkpoint.integer("max_position_embeddings"),
        "embedding_length": width,
        "feed_forward_length": checkpoint.integer("intermediate_size"),
        "block_count": layers,
        "attention.head_count": heads,
        "attention.head_count_kv": checkpoint.integer("num_key_value_heads", heads),
        "attention.key_length": head_size,
        "attention.value_length": head_size,
        "attention.layer_norm_rms_epsilon": checkpoint.check_positive(
            "rms_norm_eps", config.get("rms_norm_eps", 1e-6)
        ),
    }
    metadata |= {f"{architecture}.{key}": value for key, value in shape.items()}
    metadata |= {
        "general.architecture": architecture,
        **vocabulary.convert_as_lists(checkpoint, size),
    }
    return metadata, tensors


def _check_settings(checkpoint: Checkpoint) -> None:
    config = checkpoint.config
    for key in _REFUSED_IN_CHECKPOINTS:
        if config.get(key):
            raise checkpoint.refuse(key, config[key])
    for name in config.get("architectures") or ():
        if not name.endswith("ForCausalLM"):
            raise checkpoint.refuse("architectures", name)


def check_standard_layers(checkpoint: Checkpoint) -> None:
    """Refuses a checkpoint unless all its layers have SwiGLU and full attention."""
    config = checkpoint.config
    if config.get("hidden_act", "silu") != "silu":
        raise checkpoint.refuse("hidden_act", config["hidden_act"])
    for kind in config.get("layer_types") or ():
        if kind != "full_attention":
            raise checkpoint.refuse("layer_types", kind)
    slides = config.get("use_sliding_window") and not config.get("layer_types")
    if slides and config.get("max_window_layers", 28) < checkpoint.integer("num_hidden_layers"):
        raise checkpoint.refuse("use_sliding_window", True)


def shape_error(checkpoint: Checkpoint, tensor: Tensor) -> JumpseatError:
    return JumpseatError(
        f"In {checkpoint.folder}, the shapes do not fit the settings: {tensor.name} is "
        f"{tensor.shape}. Check its config.json."
    )


class DecoderShape(NamedTuple):
    """The main dimensions of a decoder."""

    layers: int
    width: int
    heads: int
    key_heads: int
    head_size: int


def read_shape(file: GgufFile, architecture: str) -> DecoderShape:
    width = file.integer(f"{architecture}.embedding_length")
    heads = file.integer(f"{architecture}.attention.head_count")
    return DecoderShape(
        file.integer(f"{architecture}.block_count"),
        width,
        heads,
        file.integer(f"{architecture}.attention.head_count_kv", default=heads),
        file.integer(f"{architecture}.attention.key_length", default=width // heads),
    )


@dataclass(frozen=True)
class SlidingWindow:
    """Sliding-window attention: its size, its own RoPE base, and the layers that use it."""

    window: int
    base: float
    applies: Callable[[int], bool]


def plan(
    p: PlanBuilder,
    architecture: str,
    pairing: Pairing,
    *,
    activation: Activation = Activation.SILU,
    head_norms: bool = False,
    post_norms: bool = False,
    embedding_scale: float = 1.0,
    attention_scale: float | None = None,
    sliding: SlidingWindow | None = None,
) -> None:
    """Adds the forward pass, with the programs "logits" and "log_probs".

    With a `depth` in the options, it stops there and adds the program "states" instead.
    """
    file, depth = p.file, p.options.depth
    _check_entries(file, architecture)
    shape = read_shape(file, architecture)
    epsilon = file.real(f"{architecture}.attention.layer_norm_rms_epsilon")
    head_norm = epsilon if head_norms else None

    x = p.embed("token_embd", scale=embedding_scale)
    frequencies = rope.read_frequencies(p.weights, architecture, shape.head_size)
    global_rope = local_rope = p.rope_table(frequencies)
    if sliding:
        local_rope = p.rope_table(
            rope.inverse_frequencies(sliding.base, 2 * frequencies.size), into="local_rotations"
        )

    def add(x: int, source: int, name: str, post_norm: str) -> None:
        if post_norms:
            p.norm(p.matmul(source, name, "branch"), post_norm, Norm.RMS, epsilon, onto=x)
        else:
            p.matmul(source, name, x)

    for layer in range(shape.layers if depth is None else depth):
        block = f"blk.{layer}"
        window = sliding.window if sliding and sliding.applies(layer) else 0
        rotations = local_rope if window else global_rope
        cache = p.cache(shape.key_heads, shape.head_size, window=window, pairing=pairing)
        normed = p.norm(x, f"{block}.attn_norm", Norm.RMS, epsilon)
        p.store_kv(normed, f"{block}.attn", cache, rotations, head_norm)
        attended = p.attend(
            normed, f"{block}.attn", cache, Mask.CAUSAL, rotations, head_norm, attention_scale
        )
        if layer == shape.layers - 1:  # from here on, only the rows that are wanted matter
            x = p.select(x, Selection.KEPT, "kept")
            attended = p.select(attended, Selection.KEPT, "kept_attended")
        add(x, attended, f"{block}.attn_output", f"{block}.post_attention_norm")
        normed = p.norm(x, f"{block}.ffn_norm", Norm.RMS, epsilon)
        hidden = p.matmul(normed, f"{block}.ffn_gate", "hidden", activation, f"{block}.ffn_up")
        add(x, hidden, f"{block}.ffn_down", f"{block}.post_ffw_norm")
    if depth is not None:
        p.program("states", x)
        return
    normed = p.norm(x, "output_norm", Norm.RMS, epsilon)
    logits = p.matmul(
        normed, "output" if "output.weight" in file.tensors else "token_embd", "logits"
    )
    p.program("logits", logits)
    p.program("log_probs", p.log_prob(logits))


def _check_entries(file: GgufFile, architecture: str) -> None:
    for key, neutral in _REFUSED_IN_FILES.items():
        value = file.metadata.get(f"{architecture}.{key}", neutral)
        if not np.isscalar(value) or value != neutral:
            raise JumpseatError(
                f"{file.path} sets {architecture}.{key}, which Jumpseat does not run. "
                "Use a model without it."
            )
