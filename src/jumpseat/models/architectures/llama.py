"""Llama, as in SmolLM2, TinyLlama and Llama 3: the plain decoder."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from jumpseat.formats.checkpoint import Checkpoint
from jumpseat.formats.writer import Tensor
from jumpseat.models.architectures import decoder
from jumpseat.models.plan.builder import PlanBuilder
from jumpseat.models.plan.ops import Pairing

ROLE = decoder.ROLE


def convert(checkpoint: Checkpoint) -> decoder.ConvertedModel:
    decoder.check_standard_layers(checkpoint)
    metadata, tensors = decoder.convert(checkpoint, "llama")
    head_size = metadata["llama.attention.key_length"]
    for index, tensor in enumerate(tensors):
        if tensor.name.split(".")[-2] in ("attn_q", "attn_k"):
            if tensor.shape[0] % head_size:
                raise decoder.shape_error(checkpoint, tensor)
            tensors[index] = _permute_for_rope(tensor, head_size)
    return metadata, tensors


def _permute_for_rope(tensor: Tensor, head_size: int) -> Tensor:
    """Reorders rows: transformers pairs row i of a head with i + half, and GGUF with i + 1."""

    def values() -> NDArray[np.float32]:
        halves = tensor.values().reshape(-1, 2, head_size // 2, *tensor.shape[1:])
        return halves.swapaxes(1, 2).reshape(tensor.shape)

    return replace(tensor, values=values)


def plan(p: PlanBuilder) -> None:
    decoder.plan(p, "llama", Pairing.ADJACENT)
