"""The manifest, which lists every file of a bundle with its size and hash, and `Bundle` itself."""

import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from jumpseat.errors import JumpseatError
from jumpseat.versioned import decode_versioned

NAME = "manifest.json"
FORMAT = "jumpseat-bundle"
VERSION = 3
OLDEST_APPLICATION = "0.5.0"  # the oldest Jumpseat that runs the bundles written here
_MAX_BYTES = 1 << 24

# A file's name holds the start of its hash, so the files of two editions can stand side by side
# while one manifest replaces the other.
_FILE_NAME = re.compile(r"[a-z_]+-[0-9a-f]{12}\.[a-z0-9]+")
_PART_NAME = re.compile(r"[a-z_]+\.[^/]+")


class Part(StrEnum):
    """The logical name of a file in a bundle. The manifest maps it to the name on disk."""

    PASSAGES = "passages.jsonl"
    INDEX = "index.safetensors"
    LANGUAGE_MODEL = "language_model.gguf"
    EMBEDDER = "embedder.gguf"
    RERANKER = "reranker.gguf"
    RECOGNISER = "recogniser.gguf"
    VOICE = "voice.onnx"
    VOICE_SETTINGS = "voice_settings.json"
    CHANGES = "changes.json"
    VOCABULARY = "vocabulary.json"
    ADAPTER = "adapter.gguf"
    TUNING = "tuning.json"
    SEARCH_EMBEDDER = "search_embedder.gguf"
    RANKING = "ranking.json"
    ROUTER = "router.safetensors"
    EMERGENCIES = "emergencies.json"
    CAPTIONS = "captions.json"


REQUIRED = frozenset(
    (Part.PASSAGES, Part.INDEX, Part.LANGUAGE_MODEL, Part.EMBEDDER, Part.RERANKER, Part.RECOGNISER)
)
FOR_SEARCH = frozenset(
    (Part.PASSAGES, Part.INDEX, Part.EMBEDDER, Part.SEARCH_EMBEDDER, Part.RANKING)
)


class PartSeries(StrEnum):
    """A kind of part that is stored as many small files, so that a correction changes few."""

    APPROVED = "approved.json"
    SPEECH = "speech.mp3"
    PICTURE = "picture.webp"

    def member(self, key: str) -> str:
        """Returns the name of the part with this key, which must have no full stop."""
        return self.replace(".", f".{key}.")


@dataclass(frozen=True)
class ManifestEntry:
    """One file of a bundle: its name on disk, its size and its hash."""

    path: str
    bytes: int
    sha256: str


@dataclass(frozen=True)
class Manifest:
    """The contents of `manifest.json`. docs/formats.md describes them."""

    language: str
    models: dict[str, str]  # what each model was made from, for its licence's sake
    files: dict[str, ManifestEntry]  # by part
    oldest_application: str = OLDEST_APPLICATION
    product: str = ""  # what the manual is for, if the maker named it
    version: int = VERSION  # of the format

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, "version": self.version, **asdict(self)}) + "\n"


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def bundle_digest(folder: Path) -> str:
    """Returns the manifest's SHA-256, which identifies the bundle since it covers every part."""
    return sha256_of(folder / NAME)


def read_manifest(folder: Path) -> Manifest:
    path = folder / NAME
    if not folder.exists():
        raise JumpseatError(f"{folder} does not exist. Make a bundle with `jumpseat build`.")
    if not path.is_file():
        raise JumpseatError(
            f"{folder} is not a bundle: it has no {NAME}. Make one with `jumpseat build`."
        )
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES)
    complaint = "is damaged, or is not a bundle's manifest. Copy or build the bundle again."
    found = decode_versioned(data, path, VERSION, _parse_manifest, name=FORMAT, complaint=complaint)
    return replace(found, version=json.loads(data)["version"])


def _parse_manifest(fields: dict[str, Any]) -> Manifest:
    files = {part: ManifestEntry(**entry) for part, entry in fields["files"].items()}
    if not all(map(_PART_NAME.fullmatch, files)):
        raise ValueError(_PART_NAME)
    if not all(_FILE_NAME.fullmatch(files[part].path) for part in {*REQUIRED, *files}):
        raise ValueError(_FILE_NAME)
    oldest = fields.get("oldest_application", "0.1.0")  # format 1 names none
    return Manifest(
        fields["language"], fields["models"], files, oldest, str(fields.get("product", ""))
    )


class Bundle:
    """A bundle whose every file, or each that `only` names, is checked against the manifest."""

    def __init__(self, folder: Path, only: frozenset[Part] | None = None) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        files = [entry for part, entry in self.manifest.files.items() if not only or part in only]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self._verify_file, files))

    def has(self, part: str) -> bool:
        return part in self.manifest.files

    def path(self, part: str) -> Path:
        return self.folder / self.manifest.files[part].path

    def members(self, series: PartSeries) -> dict[str, Path]:
        """Returns the files of a series, by key."""
        pattern = re.compile(series.replace(".", r"\.([^.]+)\."))
        found = filter(None, map(pattern.fullmatch, self.manifest.files))
        return {name[1]: self.path(name[0]) for name in found}

    def _verify_file(self, entry: ManifestEntry) -> None:
        path = self.folder / entry.path
        if not path.is_file():
            raise _damage_error(self.folder, f"{entry.path} is missing")
        if (size := path.stat().st_size) != entry.bytes:
            raise _damage_error(
                self.folder, f"{entry.path} has {size} bytes instead of {entry.bytes}"
            )
        if sha256_of(path) != entry.sha256:
            raise _damage_error(self.folder, f"{entry.path} does not match its hash")


def _damage_error(folder: Path, reason: str) -> JumpseatError:
    return JumpseatError(f"The bundle {folder} is damaged: {reason}. Copy or build it again.")
