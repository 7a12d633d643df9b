"""Downloads from the Hugging Face hub, or from the mirror that HF_ENDPOINT names.

Each file is fetched by its name, because mirrors and proxies often lack the hub's listing route.
A file that is in the hub client's cache is used without asking for a newer one.
"""

import hashlib
import logging
import re
from contextlib import suppress
from pathlib import Path

from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras
from jumpseat.formats.checkpoint import read_settings
from jumpseat.models.defaults import WEIGHTS_SHA256

_CONFIG, _TOKENIZER = "config.json", "tokenizer.json"
_WEIGHTS, _SHARD_INDEX = "model.safetensors", "model.safetensors.index.json"
_OPTIONAL = (
    "generation_config.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "1_Pooling/config.json",
)
_SHARD = re.compile(r"model[\w.-]*\.safetensors")


class NotOnHub(JumpseatError):
    """The hub answered that it has no such file, or none for this user."""


def fetch_file(repository: str, name: str) -> Path:
    """Returns the path of one file in the cache."""
    path = _find_cached(repository, name) or _download(repository, name)
    _verify(repository, name, path)
    return path


def fetch_checkpoint(repository: str) -> Path:
    """Returns a folder with a model's settings, tokenizer and weights."""
    config = _find_cached(repository, _CONFIG)
    folder = config.parent if config and _is_complete(config.parent) else _download_all(repository)
    _verify(repository, _WEIGHTS, folder / _WEIGHTS)
    return folder


def _download_all(repository: str) -> Path:
    """The weights come last, so a folder that has them has every other file too."""
    folder = _download(repository, _CONFIG).parent
    _download(repository, _TOKENIZER)
    for name in _OPTIONAL:
        with suppress(NotOnHub):
            _download(repository, name)
    try:
        _download(repository, _WEIGHTS)
    except NotOnHub as no_weights:
        try:
            index = _download(repository, _SHARD_INDEX)
        except NotOnHub:
            raise no_weights from None
        for name in _shard_names(index):
            _download(repository, name)
    if not _is_complete(folder):
        raise JumpseatError(f"{repository} changed while it was downloaded. Try again.")
    return folder


def _is_complete(folder: Path) -> bool:
    index = folder / _SHARD_INDEX
    weights = _shard_names(index) if index.exists() else [_WEIGHTS]
    return all((folder / name).exists() for name in (_TOKENIZER, *weights))


def _shard_names(index: Path) -> list[str]:
    shards = read_settings(index).get("weight_map")
    names = sorted(set(map(str, shards.values()))) if isinstance(shards, dict) else []
    if not names or not all(map(_SHARD.fullmatch, names)):
        raise JumpseatError(f"{index} does not list files named model*.safetensors.")
    return names


def _verify(repository: str, name: str, path: Path) -> None:
    known = {(home.lower(), file): digest for (home, file), digest in WEIGHTS_SHA256.items()}
    if not (expected := known.get((repository.lower(), name))):  # the hub ignores letter case
        return
    actual = "missing"
    with suppress(FileNotFoundError), path.open("rb") as file:
        actual = hashlib.file_digest(file, "sha256").hexdigest()
    if actual != expected:
        raise JumpseatError(
            f"{name} of {repository} is not the file that Jumpseat's adapters and ranking were "
            f"fitted to: its SHA-256 is {actual}, and should be {expected}. Delete "
            f"{path.resolve()} to download it again, from a hub that has the original "
            "(HF_ENDPOINT names one)."
        )


def _find_cached(repository: str, name: str) -> Path | None:
    with require_extras("studio"):
        from huggingface_hub import try_to_load_from_cache
    found = try_to_load_from_cache(repository, name)
    return Path(found) if isinstance(found, str) else None


def _download(repository: str, name: str) -> Path:
    with require_extras("studio"):
        from huggingface_hub import hf_hub_download
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it reports each retry
    try:
        return Path(hf_hub_download(repository, name))
    except Exception as error:  # the hub's client raises its own errors and its HTTP library's
        responses = (getattr(each, "response", None) for each in (error, error.__cause__))
        status = next((each.status_code for each in responses if each is not None), None)
        if status in (401, 403, 404):
            raise NotOnHub(
                f"{repository} is no file or folder here, and the Hugging Face hub does not offer "
                f"its {name} (HTTP {status}). Check the name, or log in if the model is gated."
            ) from error
        system = error.strerror if isinstance(error, OSError) else None
        reason = f"HTTP {status}" if status else system or "no connection"
        raise JumpseatError(
            f"Cannot download {repository} from the Hugging Face hub: {reason}. "
            "Each model needs the network once; connect and try again."
        ) from error
