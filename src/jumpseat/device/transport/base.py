"""The interfaces to a fleet, their errors and retries, and the USB stick as a file source."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol, TypeVar

from jumpseat.device import watchdog
from jumpseat.errors import JumpseatError
from jumpseat.protocol.jobs import RequestRejected
from jumpseat.protocol.stored import Json

T = TypeVar("T")
CHUNK_BYTES = 1 << 18
ATTEMPTS = 3
_FIRST_BUSY_SECONDS = 1.0

FileBody = tuple[int, Iterator[bytes]]  # the offset that it really starts at, and its bytes


class ConnectionLost(JumpseatError):
    """There is no signal, or the connection broke. Nothing is wrong with the release."""


class ConnectionStalled(ConnectionLost):
    """A connection timed out or is too slow, so this pass does not try again."""


class FileMissing(JumpseatError):
    """The source does not have the file."""


class Transport(Protocol):
    """Carries messages between a device and its fleet."""

    def request(self, operation: str, message: Json) -> Json:
        """Makes a request of the Jobs protocol. Raises RequestRejected or ConnectionLost."""

    def send_status(self, status: Json) -> None: ...

    def deliver(self, batch: Json) -> Json:
        """Sends a batch of events, with no retry, and returns once they are stored.

        Raises RequestRejected or ConnectionLost.
        """

    def close(self) -> None:
        """Ends any connection. The next message opens a new one."""


class FileSource(Protocol):
    """Where a device reads metadata and releases from."""

    def open(self, name: str, offset: int) -> AbstractContextManager[FileBody]:
        """Opens a file at `offset`, or earlier. Raises FileMissing or ConnectionLost."""


class UsbSource:
    """The folder that `fleet export` wrote, as a file source."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def open(self, name: str, offset: int) -> Iterator[FileBody]:
        path = self._folder / name
        if not path.is_file():
            raise FileMissing(
                f"{path} is missing. Write the stick again with `jumpseat fleet export`."
            )
        watchdog.allow_disk_bytes(path.stat().st_size)
        with path.open("rb") as file:
            yield file.seek(offset), iter(lambda: file.read(CHUNK_BYTES), b"")


def retry(action: Callable[[], T]) -> T:
    """Calls `action` up to ATTEMPTS times while the connection breaks or the fleet is busy, but
    not after a stall."""
    for attempt in range(ATTEMPTS - 1):
        try:
            return action()
        except ConnectionStalled:
            raise
        except ConnectionLost:
            continue
        except RequestRejected as error:
            if not error.is_temporary:
                raise
            time.sleep(_FIRST_BUSY_SECONDS * 2**attempt * random.uniform(0.5, 1))
    return action()


def limit_bytes(chunks: Iterator[bytes], limit: int, name: str) -> Iterator[bytes]:
    for chunk in chunks:
        if (limit := limit - len(chunk)) < 0:
            raise JumpseatError(f"Refused {name}: it is longer than it may be.")
        yield chunk


def read_all(source: FileSource, name: str, limit: int) -> bytes:
    def read() -> bytes:
        with source.open(name, 0) as (_, chunks):
            return b"".join(limit_bytes(chunks, limit, name))

    return retry(read)
