"""Resumable downloads of files whose size and hash are known.

A file is accepted only if its hash matches, whatever the server does.
"""

import os
from collections.abc import Callable
from pathlib import Path

from jumpseat.device import watchdog
from jumpseat.device.transport.base import (
    ATTEMPTS,
    ConnectionLost,
    ConnectionStalled,
    FileSource,
    limit_bytes,
    read_all,
)
from jumpseat.errors import JumpseatError
from jumpseat.files import fsync_path
from jumpseat.protocol.release import Blob, to_blob


def to_part_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.part")


def read_size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


class Downloader:
    """Fetches and verifies files from one source, and counts the bytes that it had to discard."""

    def __init__(self, source: FileSource) -> None:
        self.source = source
        self.wasted_bytes = 0  # received, and then thrown away

    def read(self, blob: Blob, what: str) -> bytes:
        """Returns a small file's verified bytes. `what` names it in an error."""
        data = read_all(self.source, blob.name, blob.bytes)
        if to_blob(data) != blob:
            raise _make_hash_error(what)
        return data

    def fetch(self, blob: Blob, target: Path, progress: Callable[[int], None]) -> None:
        """Downloads to `target`, resuming any `.part` file that an earlier pass left."""
        part = to_part_path(target)
        resumed = read_size(part) > 0
        part.touch()
        self._receive_with_retries(blob, part, progress)
        watchdog.allow_disk_bytes(2 * blob.bytes)
        if blob.is_at(part):
            fsync_path(part)
            part.replace(target)
            return
        self._discard(part, 0)
        if not resumed:
            raise _make_hash_error(target.name)
        self.fetch(blob, target, progress)  # the fault may have lain in what an earlier pass left

    def _receive_with_retries(
        self, blob: Blob, part: Path, progress: Callable[[int], None]
    ) -> None:
        """Resumes after each lost connection, until several in a row have made no progress."""
        furthest, idle = read_size(part), 0
        while read_size(part) < blob.bytes:
            try:
                self._receive(blob, part, progress)
            except ConnectionLost as error:
                idle = 0 if read_size(part) > furthest else idle + 1
                furthest = max(furthest, read_size(part))
                if idle == ATTEMPTS or isinstance(error, ConnectionStalled):
                    raise

    def _receive(self, blob: Blob, part: Path, progress: Callable[[int], None]) -> None:
        with self.source.open(blob.name, read_size(part)) as (start, chunks):
            self._discard(part, start)
            try:
                with part.open("ab") as file:
                    for chunk in limit_bytes(chunks, blob.bytes - start, part.stem):
                        file.write(chunk)
                        watchdog.note_progress()
                        progress(file.tell())
            except ConnectionLost:
                raise
            except JumpseatError:
                self._discard(part, 0)
                raise
        if read_size(part) == start:
            raise _make_hash_error(part.stem)
        if read_size(part) < blob.bytes:
            raise ConnectionLost(f"{part.stem} ended early. Try again later.")

    def _discard(self, part: Path, keep: int) -> None:
        if surplus := read_size(part) - keep:
            self.wasted_bytes += surplus
            os.truncate(part, keep)


def _make_hash_error(name: str) -> JumpseatError:
    return JumpseatError(
        f"Refused {name}: it does not match its signed hash. Publishing the release again mends "
        "the fleet's copy."
    )
