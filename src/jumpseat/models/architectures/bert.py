"""BERT, as in MiniLM: an encoder that gives a unit vector, or with a classifier a score."""

from typing import Any

from jumpseat.errors import JumpseatError
from jumpseat.formats.checkpoint import Checkpoint
from jumpseat.formats.writer import Tensor
from jumpseat.models.plan.builder import PlanBuilder
from jumpseat.models.plan.ops import Activation, Index, Mask, Norm, Selection
from jumpseat.models.tokenizers import vocabulary

ROLE = "text encoder"

_MEAN, _FIRST, _RANK = 1, 2, 4  # GGUF's pooling types

_EMBEDDINGS = {
    "word_embeddings": "token_embd",
    "position_embeddings": "position_embd",
    "token_type_embeddings": "token_types",
    "LayerNorm": "token_embd_norm",
}
_LAYER = {
    "attention.self.query": "attn_q",
    "attention.self.key": "attn_k",
    "attention.self.value": "attn_v",
    "attention.output.dense": "attn_output",
    "attention.output.LayerNorm": "attn_output_norm",
    "intermediate.dense": "ffn_up",
    "output.dense": "ffn_down",
    "output.LayerNorm": "layer_output_norm",
}
_HEAD = {"bert.pooler.dense": "cls", "classifier": "cls.output"}


def convert(checkpoint: Checkpoint) -> tuple[dict[str, Any], list[Tensor]]:
    return convert_encoder(checkpoint, "bert.", _HEAD)


def convert_encoder(
    checkpoint: Checkpoint, root: str, head: dict[str, str]
) -> tuple[dict[str, Any], list[Tensor]]:
    """A checkpoint with a classifier has the modules of `head`, and its encoder under `root`."""
    config = checkpoint.config
    positions = config.get("position_embedding_type", "absolute")
    if (config["hidden_act"], positions) != ("gelu", "absolute"):
        raise JumpseatError(f"{checkpoint.folder} is a BERT without GELU and absolute positions.")
    root = root if f"{root}embeddings.word_embeddings.weight" in checkpoint else ""
    tensors = checkpoint.modules(_EMBEDDINGS, f"{root}embeddings.")
    for layer in range(config["num_hidden_layers"]):
        tensors += checkpoint.modules(_LAYER, f"{root}encoder.layer.{layer}.", f"blk.{layer}.")
    first = checkpoint.json("1_Pooling/config.json", optional=True).get("pooling_mode_cls_token")
    pooling = _FIRST if first else _MEAN
    if any(f"{name}.weight" in checkpoint for name in head if name.startswith("classifier")):
        pooling = _RANK
        tensors += checkpoint.modules(head)
    metadata = {
        "bert.context_length": config["max_position_embeddings"],
        "bert.block_count": config["num_hidden_layers"],
        "bert.embedding_length": config["hidden_size"],
        "bert.attention.head_count": config["num_attention_heads"],
        "bert.attention.layer_norm_epsilon": float(config["layer_norm_eps"]),
        "bert.pooling_type": pooling,
        **vocabulary.convert_as_json(checkpoint),
    }
    return metadata, tensors


def plan(p: PlanBuilder) -> None:
    file = p.file
    layers = file.integer("bert.block_count")
    heads = file.integer("bert.attention.head_count")
    epsilon = file.real("bert.attention.layer_norm_epsilon")
    pooling = file.integer("bert.pooling_type")

    x = p.embed("token_embd")
    p.embed("token_types", Index.BY_SEGMENT, onto=x)
    p.embed("position_embd", Index.BY_POSITION, onto=x)
    p.norm(x, "token_embd_norm", Norm.LAYER, epsilon, in_place=True)
    cache = p.cache(heads, file.integer("bert.embedding_length") // heads)
    for layer in range(layers):
        block = f"blk.{layer}"
        p.store_kv(x, f"{block}.attn", cache)
        if layer == layers - 1 and pooling != _MEAN:  # only the first row is read from here on
            x = p.select(x, Selection.FIRST, "first")
        p.matmul(p.attend(x, f"{block}.attn", cache, Mask.FULL), f"{block}.attn_output", x)
        p.norm(x, f"{block}.attn_output_norm", Norm.LAYER, epsilon, in_place=True)
        hidden = p.matmul(x, f"{block}.ffn_up", "hidden", Activation.GELU)
        p.matmul(hidden, f"{block}.ffn_down", x)
        p.norm(x, f"{block}.layer_output_norm", Norm.LAYER, epsilon, in_place=True)
    if pooling == _RANK:
        pooled = p.matmul(x, "cls", "pooled", Activation.TANH)
        p.program("score", p.matmul(pooled, "cls.output", "score"))
    else:
        p.program("embed", p.l2_normalize(p.select(x, Selection.MEAN, "pooled")))
