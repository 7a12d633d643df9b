"""Reads and writes LoRA adapters as GGUF files, and merges one into its model."""

import logging
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.errors import JumpseatError
from jumpseat.formats import codec
from jumpseat.formats.gguf_file import GgufFile, TensorInfo
from jumpseat.formats.types import F16, Q8_0, StoredType
from jumpseat.formats.writer import EncodedTensor, Tensor, write_gguf
from jumpseat.models.plan.adapter import BASE_KEY, LoraUpdate, hash_base_model, read_adapter
from jumpseat.progress import Progress

log = logging.getLogger(__name__)

STARTING_ADAPTER = Path(__file__).with_name("starting.gguf")


def write_adapter(path: Path, model: GgufFile, updates: Mapping[str, LoraUpdate]) -> None:
    metadata = {
        "general.architecture": model.text("general.architecture"),
        "general.type": "adapter",
        "adapter.type": "lora",
        "adapter.lora.alpha": float(max(len(update.a) for update in updates.values())),
        BASE_KEY: hash_base_model(model),
    }
    tensors = [
        Tensor(f"{name}.weight.lora_{side}", values.shape, partial(np.asarray, values, np.float32))
        for name, update in updates.items()
        for side, values in zip("ab", update, strict=True)
    ]
    write_gguf(path, metadata, [(tensor, F16) for tensor in tensors], lambda done, total: None)


def choose_initial_adapter(bundle: Bundle, named: Path | None) -> Path | None:
    """Returns the adapter that training starts from, or None to start from scratch.

    In order of preference: the `named` file or bundle's adapter, this bundle's own, or the starting
    adapter that ships with Jumpseat, if it fits the model and no tuning was merged into that.
    """
    if named and named.is_dir():
        if not (other := Bundle(named)).has(Part.ADAPTER):
            raise JumpseatError(f"{named} has no adapter. Name a bundle tuned without --merge.")
        return other.path(Part.ADAPTER)
    if named:
        return named
    if bundle.has(Part.ADAPTER):
        return bundle.path(Part.ADAPTER)
    if bundle.has(Part.TUNING):  # it was merged
        return None
    if GgufFile(STARTING_ADAPTER).text(BASE_KEY) == hash_base_model(
        GgufFile(bundle.path(Part.LANGUAGE_MODEL))
    ):
        return STARTING_ADAPTER
    log.warning(
        "The starting adapter is for plain SmolLM2-360M-Instruct, and %s has another model. "
        "It must learn from nothing: use --endpoint or --pairs, and allow more time.",
        bundle.folder,
    )
    return None


def write_merged(path: Path, model: GgufFile, adapter: Path, progress: Progress) -> None:
    """Writes the model with the adapter added to its weights.

    Adapted matrices are stored as Q8_0 at least, since a coarser grid would round the update away.
    """
    updates = read_adapter(adapter, model)

    def merge_tensor(info: TensorInfo) -> tuple[Tensor | EncodedTensor, StoredType]:
        update = updates.get(info.name.removesuffix(".weight"))
        if update is None:
            return EncodedTensor(info.name, info.shape, partial(model.read, info)), info.type

        def values() -> NDArray[np.float32]:
            change = np.matmul(update.b, update.a, dtype=np.float32)
            return np.add(codec.decode(model.read(info), info.type), change, dtype=np.float32)

        return Tensor(info.name, info.shape, values), Q8_0 if info.type.block > 1 else info.type

    write_gguf(
        path, model.metadata, [merge_tensor(info) for info in model.tensors.values()], progress
    )
