"""Atomic, durable file writes, and the location of the user's cache folder."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jumpseat.errors import JumpseatError


def get_cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "jumpseat"


def fsync_path(path: Path) -> None:
    """Flushes a file's bytes, or a folder's entries, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def write_atomically(target: Path) -> Iterator[Path]:
    """Yields a temporary path beside `target`, which replaces `target` if the block succeeds.

    Readers see either the old file or the new one, never a partial one.
    """
    if target.is_dir():
        raise JumpseatError(f"{target} is a folder. Name a file to write.")
    partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
    except OSError as error:
        raise JumpseatError(f"Cannot write {target}: {error.strerror}.") from error
    try:
        yield partial
        fsync_path(partial)
        partial.replace(target)
        fsync_path(target.parent)
    finally:
        partial.unlink(missing_ok=True)
