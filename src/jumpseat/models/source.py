"""Resolves a model's name (a GGUF file, a checkpoint folder or a hub id) to a GGUF file."""

import hashlib
import os
import re
from pathlib import Path

from jumpseat.errors import JumpseatError
from jumpseat.files import get_cache_folder
from jumpseat.formats.checkpoint import read_settings
from jumpseat.models import find_family, hub
from jumpseat.models.convert import convert, find_runtime_mix
from jumpseat.progress import Stages, ignore_progress

_CONVERTER_VERSION = 2  # rises when a conversion's output changes, so that the cache is not reused


def locate(model: str | os.PathLike[str]) -> Path:
    """Returns the model's file or folder, and downloads it if need be."""
    name, path = os.fspath(model), Path(model)
    if path.exists():
        return path
    is_hub_id = isinstance(model, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name)
    if not is_hub_id or path.suffix.lower() == ".gguf":
        raise JumpseatError(
            f"{name} does not exist. Name a GGUF file, a checkpoint folder or a hub id."
        )
    # The architecture is checked before gigabytes are downloaded.
    find_family(read_settings(hub.fetch_file(name, "config.json")).get("model_type"), name)
    return hub.fetch_checkpoint(name)


def name_origin(model: str) -> str:
    """Returns what a manifest records of a model: its hub id, or its name without the path."""
    return Path(model).resolve().name if Path(model).exists() else model


def as_gguf(model: str | os.PathLike[str], recipe: str, stages: Stages = ignore_progress) -> Path:
    """Returns the model as a GGUF file. A checkpoint is converted once, into the user's cache."""
    source = locate(model)
    if not source.is_dir():
        return source
    files = sorted(path for path in source.iterdir() if path.is_file())
    state = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    key = hashlib.sha256(repr((_CONVERTER_VERSION, state)).encode()).hexdigest()[:16]
    target = get_cache_folder() / f"{key}-{recipe}.gguf"
    if not target.exists():
        convert(source, target, find_runtime_mix(recipe), stages, Path(model).name)
    return target
