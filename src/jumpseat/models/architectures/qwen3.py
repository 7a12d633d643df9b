"""Qwen3: the plain decoder, with a norm on each head of the queries and keys."""

from jumpseat.formats.checkpoint import Checkpoint
from jumpseat.models.architectures import decoder
from jumpseat.models.plan.builder import PlanBuilder
from jumpseat.models.plan.ops import Pairing

ROLE = decoder.ROLE


def convert(checkpoint: Checkpoint) -> decoder.ConvertedModel:
    decoder.check_standard_layers(checkpoint)
    return decoder.convert(checkpoint, "qwen3", decoder.LAYER | decoder.HEAD_NORMS, head_size=128)


def plan(p: PlanBuilder) -> None:
    decoder.plan(p, "qwen3", Pairing.HALVES, head_norms=True)
