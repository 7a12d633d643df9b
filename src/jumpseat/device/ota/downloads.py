"""Fetching files whose size and hash are known. The hash decides, whatever a server does."""

import os
from collections.abc import Callable
from pathlib import Path

from jumpseat.device.transport.base import ATTEMPTS, Cut, Source, Stalled, at_most, read_whole
from jumpseat.errors import JumpseatError
from jumpseat.files import sync
from jumpseat.protocol.release import Blob, blob_of


def part_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.part")


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


class Downloads:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.wasted = 0  # bytes that were received and then thrown away

    def read(self, blob: Blob, what: str) -> bytes:
        data = read_whole(self.source, blob.name, blob.bytes)
        if blob_of(data) != blob:
            raise _changed(what)
        return data

    def fetch(self, blob: Blob, target: Path, progress: Callable[[int], None]) -> None:
        part = part_of(target)
        resumed = size_of(part) > 0
        part.touch()
        self._complete(blob, part, progress)
        if blob.is_at(part):
            sync(part)
            part.replace(target)
            return
        self._discard(part, 0)
        if not resumed:
            raise _changed(target.name)
        self.fetch(blob, target, progress)  # the fault may have lain in what an earlier pass left

    def _complete(self, blob: Blob, part: Path, progress: Callable[[int], None]) -> None:
        """Goes on through cuts for as long as they leave it further than before."""
        furthest, idle = size_of(part), 0
        while size_of(part) < blob.bytes:
            try:
                self._receive(blob, part, progress)
            except Cut as error:
                idle = 0 if size_of(part) > furthest else idle + 1
                furthest = max(furthest, size_of(part))
                if idle == ATTEMPTS or isinstance(error, Stalled):
                    raise

    def _receive(self, blob: Blob, part: Path, progress: Callable[[int], None]) -> None:
        with self.source.open(blob.name, size_of(part)) as (start, chunks):
            self._discard(part, start)
            try:
                with part.open("ab") as file:
                    for chunk in at_most(chunks, blob.bytes - start, part.stem):
                        file.write(chunk)
                        progress(file.tell())
            except Cut:
                raise
            except JumpseatError:
                self._discard(part, 0)
                raise
        if size_of(part) == start:
            raise _changed(part.stem)
        if size_of(part) < blob.bytes:
            raise Cut(f"{part.stem} ended early. Try again later.")

    def _discard(self, part: Path, keep: int) -> None:
        if surplus := size_of(part) - keep:
            self.wasted += surplus
            os.truncate(part, keep)


def _changed(name: str) -> JumpseatError:
    return JumpseatError(
        f"Refused {name}: it does not match its signed hash. Publishing the release again mends "
        "the fleet's copy."
    )
