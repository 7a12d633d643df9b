"""Converts a checkpoint or a GGUF file to GGUF, with round-to-nearest quantization."""

import logging
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from jumpseat.errors import JumpseatError
from jumpseat.formats import codec
from jumpseat.formats.checkpoint import Checkpoint
from jumpseat.formats.gguf_file import GgufFile, TensorInfo
from jumpseat.formats.mixes import Mix, choose_stored_types, find_mix
from jumpseat.formats.types import Q8_0
from jumpseat.formats.writer import Tensor, write_gguf
from jumpseat.models import find_family
from jumpseat.models.plan.options import ACTIVATIONS_KEY, CACHE_BITS_KEY, RANGES_KEY
from jumpseat.progress import Stages

log = logging.getLogger(__name__)


def find_runtime_mix(name: str) -> Mix:
    """Returns the named mix, for a model that is converted just to be run.

    Its token embeddings and output head keep 8 bits, which need no search.
    """
    mix = find_mix(name)
    return replace(mix, head=Q8_0, table=Q8_0) if mix.body.block > 1 else mix


def convert(source: Path, target: Path, mix: Mix, stages: Stages, name: str) -> None:
    metadata, tensors = read_model(source)
    stored = choose_stored_types(mix, tensors, metadata)
    typed = [(tensor, stored[tensor.name]) for tensor in tensors]
    write_gguf(target, metadata | mix.metadata, typed, stages(f"Converting {name}"))


def read_model(source: Path) -> tuple[dict[str, Any], list[Tensor]]:
    """The metadata and tensors of a checkpoint folder or a GGUF file, as GGUF names them."""
    return _from_checkpoint(source) if source.is_dir() else _from_gguf(source)


def bits_per_weight(file: GgufFile) -> float:
    tensors = file.tensors.values()
    return 8 * sum(t.bytes for t in tensors) / sum(math.prod(t.shape) for t in tensors)


def _from_checkpoint(folder: Path) -> tuple[dict[str, Any], list[Tensor]]:
    checkpoint = Checkpoint(folder)
    architecture = checkpoint.config.get("model_type")
    try:
        metadata, tensors = find_family(architecture, folder).convert(checkpoint)
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise JumpseatError(
            f"The settings in {folder} are incomplete or disagree ({error!r}). "
            "Check its config.json and tokenizer.json."
        ) from error
    return {"general.architecture": architecture, **metadata}, tensors


def _from_gguf(path: Path) -> tuple[dict[str, Any], list[Tensor]]:
    file = GgufFile(path)
    find_family(file.text("general.architecture"), path)
    if any(info.type.block > 1 for info in file.tensors.values()):
        log.warning("%s is already quantized, so it is rounded twice. Prefer its checkpoint.", path)

    def tensor(info: TensorInfo) -> Tensor:
        return Tensor(info.name, info.shape, lambda: codec.decode(file.read(info), info.type))

    earlier = ACTIVATIONS_KEY, RANGES_KEY, CACHE_BITS_KEY  # the settings of another quantization
    metadata = {key: value for key, value in file.metadata.items() if key not in earlier}
    return metadata, [tensor(info) for info in file.tensors.values()]
