"""Small JSON files that carry a format name and a version, and file locks."""

import fcntl
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Generic, TypeVar

from jumpseat.files import write_atomically
from jumpseat.versioned import decode_versioned

T = TypeVar("T")
Json = dict[str, Any]


@dataclass(frozen=True)
class StoredFormat(Generic[T]):
    """A versioned JSON file format, with the function that builds an object from its fields.

    A new field needs no new version, since readers ignore fields that they do not know.
    """

    name: str
    version: int
    build: Callable[[Json], T]

    def encode(self, content: Json) -> bytes:
        return json.dumps(content | {"format": self.name, "version": self.version}).encode() + b"\n"

    def decode(self, data: bytes, where: object) -> T:
        complaint = f"is damaged: it is not a {self.name} file."
        return decode_versioned(
            data, where, self.version, self.build, name=self.name, complaint=complaint
        )

    def read(self, path: Path) -> T:
        return self.decode(path.read_bytes(), path)

    def write(self, path: Path, content: Json) -> None:
        write_private(path, self.encode(content))


def pick_known_fields(kind: Any, content: Json) -> Json:
    """Returns the fields of `content` that the dataclass `kind` has."""
    return {field.name: content[field.name] for field in fields(kind) if field.name in content}


def write_private(path: Path, data: bytes) -> None:
    """Writes a file atomically and durably, readable by its owner alone."""
    with write_atomically(path) as partial:
        partial.chmod(0o600)
        partial.write_bytes(data)


@contextmanager
def lock_path(path: Path, mode: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Locks a file or a folder. The lock dies with its process."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)
