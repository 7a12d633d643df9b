"""Model families, their tokenizers, and the way from a model's name to a plan that the engine runs.

`source` takes a GGUF file, a checkpoint folder or a hub id. It downloads with `hub` and converts a
checkpoint to GGUF with `convert`. `defaults` names the models that a guide uses by default.

Each family is a module in `architectures`, listed in `FAMILIES` here. Its `convert` turns a
checkpoint into GGUF's metadata and tensors, with `tokenizers` for the vocabulary. Its `plan`
describes the forward pass to the builder in `plan`.

    path = as_gguf("HuggingFaceTB/SmolLM2-360M-Instruct", "q8_0")
"""

from typing import Any, Protocol

from jumpseat.errors import JumpseatError
from jumpseat.formats.checkpoint import Checkpoint
from jumpseat.formats.writer import Tensor
from jumpseat.models.architectures import bert, gemma3, llama, qwen2, qwen3, whisper, xlm_roberta
from jumpseat.models.plan.builder import PlanBuilder


class ModelFamily(Protocol):
    """What a module in `architectures` provides. `ROLE` says what such a model is for."""

    ROLE: str

    def convert(self, checkpoint: Checkpoint) -> tuple[dict[str, Any], list[Tensor]]: ...

    def plan(self, p: PlanBuilder) -> None: ...


FAMILIES: dict[str, ModelFamily] = {
    "llama": llama,
    "qwen2": qwen2,
    "qwen3": qwen3,
    "gemma3": gemma3,
    "gemma3_text": gemma3,  # as checkpoints call it
    "bert": bert,
    "roberta": xlm_roberta,
    "xlm-roberta": xlm_roberta,
    "whisper": whisper,
}


def find_family(architecture: object, source: object) -> ModelFamily:
    if not isinstance(architecture, str) or architecture not in FAMILIES:
        raise JumpseatError(
            f"{source} has the architecture {architecture!r}, which Jumpseat does not run. "
            f"It runs {', '.join(FAMILIES)}."
        )
    return FAMILIES[architecture]
