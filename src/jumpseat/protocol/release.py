"""A release's document. TUF signs its hash, and it holds the hash of everything else."""

import hashlib
import re
import zipfile
import zlib
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

from jumpseat.errors import JumpseatError
from jumpseat.protocol.stored import Json, StoredFormat

METADATA_LIFETIME = timedelta(days=30)
DEFAULT_PRODUCT = "default"  # the product of a fleet whose maker has named none
VERSION_SIGNS = "._+-"  # a version may have these beside letters and digits
STICK_FILE = "release.json"
WHEEL_NAME = re.compile(r"\w[\w.+!-]{0,200}\.whl", re.ASCII)
# What zipfile raises for an archive that is damaged, encrypted or oddly compressed.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)

_MAX_PRODUCT_LENGTH = 64
_HASH = re.compile(r"[0-9a-f]{64}")
_PIECE_BOUNDARY = re.compile(rb'"sha256": "0[0-7]')  # one entry in 32


@dataclass(frozen=True)
class Blob:
    """A content-addressed file, known by its SHA-256 and its size."""

    sha256: str
    bytes: int

    def __post_init__(self) -> None:
        if not _HASH.fullmatch(self.sha256) or self.bytes < 0:
            raise ValueError(self)

    @property
    def name(self) -> str:
        return f"files/{self.sha256}"

    def is_at(self, path: Path) -> bool:
        """Whether the file at `path` has this size and hash."""
        if not path.is_file() or path.stat().st_size != self.bytes:
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


@dataclass(frozen=True)
class Release:
    """A release's document: its bundle's manifest, its application and its health checks."""

    manifest: list[Blob]  # its pieces, in order
    wheels: dict[str, Blob]  # by file name: the application, if the release carries one
    checks: list[Json]  # questions, with the answers that validation saw
    product: str = DEFAULT_PRODUCT

    def __post_init__(self) -> None:
        if not all(map(WHEEL_NAME.fullmatch, self.wheels)):
            raise ValueError(self.wheels)

    @property
    def digest(self) -> str:
        """The release's identity. The same bundle and application have it under any version."""
        return hash_blobs([*self.manifest, *self.wheels.values()])


def _parse_release(content: Json) -> Release:
    wheels = {name: Blob(**blob) for name, blob in content["wheels"].items()}
    pieces = [Blob(**blob) for blob in content["manifest"]]
    return Release(pieces, wheels, content["checks"], content.get("product", DEFAULT_PRODUCT))


RELEASE = StoredFormat("jumpseat-release", 1, _parse_release)
STICK = StoredFormat("jumpseat-stick", 1, lambda content: str(content["release"]))


def to_blob(data: bytes) -> Blob:
    return Blob(hashlib.sha256(data).hexdigest(), len(data))


def hash_blobs(blobs: list[Blob]) -> str:
    return to_blob("".join(blob.sha256 for blob in blobs).encode()).sha256


def split_manifest(manifest: bytes) -> list[bytes]:
    """Splits a manifest by content-defined chunking, so a changed entry moves no other piece."""
    cuts = [0, *(match.end() for match in _PIECE_BOUNDARY.finditer(manifest)), len(manifest)]
    return [manifest[start:end] for start, end in pairwise(cuts)]


def clean_product_name(name: str) -> str:
    name = " ".join(name.split())
    if not (0 < len(name) <= _MAX_PRODUCT_LENGTH and name.isprintable()):
        raise JumpseatError(
            f"{name!r} cannot be a product's name. Use 1 to {_MAX_PRODUCT_LENGTH} characters."
        )
    return name
