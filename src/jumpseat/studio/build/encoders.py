"""Puts the embedders and the reranker into a bundle, with the parameters that were fitted to them.

For English, the search embedder and the reranker are public models plus the updates that
`training/` made for them. The general embedder stays as it is published, for the router and for
approved questions, so a maker's own search models change neither.
"""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from jumpseat.bundle.manifest import Part
from jumpseat.bundle.ranking import TABLES
from jumpseat.engine.encoders import Embedder, Reranker
from jumpseat.errors import JumpseatError
from jumpseat.guide.dialogue.router import find_router
from jumpseat.models.convert import convert, find_runtime_mix
from jumpseat.models.defaults import default_embedder, default_reranker
from jumpseat.models.source import as_gguf, locate, name_origin
from jumpseat.progress import Stages

UPDATES = Path(__file__).with_name("updates")
_LEVELS = 7  # on each side of zero, in four bits

Weights = Mapping[str, NDArray[np.float32]]


def write_encoders(
    stage: Path, language: str, embedder: str | None, reranker: str | None, stages: Stages
) -> dict[str, str]:
    """Returns what each part was made from. `embedder` and `reranker` are a maker's own."""
    origins = {Part.EMBEDDER.value: default_embedder(language)}
    shutil.copyfile(as_gguf(default_embedder(language), "q8_0", stages), stage / Part.EMBEDDER)
    shutil.copyfile(find_router(language), stage / Part.ROUTER)
    for part, own, default in (
        (Part.SEARCH_EMBEDDER, embedder, default_embedder(language)),
        (Part.RERANKER, reranker, default_reranker(language)),
    ):
        if language == "en" and not own:
            _write_updated(default, find_update(part), stage / part, stages)
            origins[part] = f"{default}, trained on manuals"
        elif own or part is Part.RERANKER:
            shutil.copyfile(as_gguf(own or default, "q8_0", stages), stage / part)
            origins[part] = name_origin(own or default)
    for option, own, part, kind, wanted in (
        ("--embedder", embedder, Part.SEARCH_EMBEDDER, Embedder, "a sentence embedder"),
        ("--reranker", reranker, Part.RERANKER, Reranker, "a cross-encoder"),
    ):
        try:
            if own:
                kind(stage / part, threads=1)
        except JumpseatError as error:
            message = f"{own} is not {wanted} of the BERT family, as {option} needs."
            raise JumpseatError(message) from error
    table = "multilingual" if language != "en" else "untrained" if reranker else "english"
    shutil.copyfile(TABLES / f"{table}.json", stage / Part.RANKING)
    return origins


def find_update(part: Part) -> Path:
    return (UPDATES / part).with_suffix(".safetensors")


def pack_update(base: Weights, trained: Weights) -> dict[str, NDArray[np.generic]]:
    """Returns the change of each weight: in four bits for a matrix, with a scale for each row."""
    packed: dict[str, NDArray[np.generic]] = {}
    for name, values in trained.items():
        if not (change := values - base[name]).any():
            continue
        if change.ndim == 1:
            packed[name] = change.astype(np.float16)
            continue
        scales = np.maximum(np.abs(change).max(1, keepdims=True) / _LEVELS, 1e-12)
        levels = (np.rint(change / scales) + _LEVELS).astype(np.uint8)
        packed[name], packed[f"{name}.scales"] = levels[:, ::2] | levels[:, 1::2] << 4, scales
    return packed


def apply_update(base: Weights, update: Mapping[str, NDArray[np.float32]]) -> Weights:
    updated = dict(base)
    for name in update.keys() & base.keys():
        change = update[name]
        if (scales := update.get(f"{name}.scales")) is not None:
            pairs = change.astype(np.int8).view(np.uint8)
            levels = np.stack([pairs & 15, pairs >> 4], -1).reshape(len(pairs), -1)
            change = (levels.astype(np.float32) - _LEVELS) * scales
        updated[name] = base[name] + change.astype(np.float32)
    return updated


def _write_updated(model: str, update: Path, target: Path, stages: Stages) -> None:
    source = locate(model)
    weights = apply_update(load_file(source / "model.safetensors"), load_file(update))
    with tempfile.TemporaryDirectory() as name:
        skipped = shutil.ignore_patterns("*.safetensors", "*.bin", "onnx", "openvino")
        folder = Path(shutil.copytree(source, Path(name, "model"), ignore=skipped))
        save_file(dict(weights), folder / "model.safetensors")
        convert(folder, target, find_runtime_mix("q8_0"), stages, Path(model).name)
