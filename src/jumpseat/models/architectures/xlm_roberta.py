"""XLM-RoBERTa, as in the multilingual MiniLM: it is stored and run as a BERT."""

from dataclasses import replace
from typing import Any

from jumpseat.formats.checkpoint import Checkpoint
from jumpseat.formats.writer import Tensor
from jumpseat.models.architectures import bert

ROLE = bert.ROLE
plan = bert.plan

_HEAD = {"classifier.dense": "cls", "classifier.out_proj": "cls.output"}


def convert(checkpoint: Checkpoint) -> tuple[dict[str, Any], list[Tensor]]:
    metadata, tensors = bert.convert_encoder(checkpoint, "roberta.", _HEAD)
    # It numbers positions from just after the padding token's id, so earlier rows are never read.
    unread = checkpoint.config["pad_token_id"] + 1
    metadata["bert.context_length"] -= unread
    return metadata | {"general.architecture": "bert"}, [
        _drop_rows(unread, tensor) if tensor.name == "position_embd.weight" else tensor
        for tensor in tensors
    ]


def _drop_rows(first: int, tensor: Tensor) -> Tensor:
    rows, columns = tensor.shape
    return replace(tensor, shape=(rows - first, columns), values=lambda: tensor.values()[first:])
