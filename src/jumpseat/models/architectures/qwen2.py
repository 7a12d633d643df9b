"""Qwen2 and Qwen2.5: the plain decoder, with biases on queries, keys and values."""

from jumpseat.formats.checkpoint import Checkpoint
from jumpseat.models.architectures import decoder
from jumpseat.models.plan.builder import PlanBuilder
from jumpseat.models.plan.ops import Pairing

ROLE = decoder.ROLE


def convert(checkpoint: Checkpoint) -> decoder.ConvertedModel:
    decoder.check_standard_layers(checkpoint)
    return decoder.convert(checkpoint, "qwen2")


def plan(p: PlanBuilder) -> None:
    decoder.plan(p, "qwen2", Pairing.HALVES)
