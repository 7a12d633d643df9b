"""How a device reaches its fleet: a link for messages, and a source for files."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol, TypeVar

from jumpseat.errors import JumpseatError
from jumpseat.protocol.stored import Json

T = TypeVar("T")
CHUNK_BYTES = 1 << 18
ATTEMPTS = 3

Body = tuple[int, Iterator[bytes]]  # the offset that it really starts at, and its bytes


class Cut(JumpseatError):
    """No signal, or a connection that broke. Nothing is wrong with the release."""


class Stalled(Cut):
    """It has used up our patience, so this pass does not try again."""


class Missing(JumpseatError):
    pass


class Link(Protocol):
    def request(self, operation: str, message: Json) -> Json:
        """A request of the Jobs protocol. Raises Rejected or Cut."""

    def tell(self, status: Json) -> None: ...

    def deliver(self, batch: Json) -> Json:
        """One try, which returns once the events are stored. Raises Rejected or Cut."""


class Source(Protocol):
    def open(self, name: str, offset: int) -> AbstractContextManager[Body]:
        """Raises Missing or Cut."""


class Stick:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def open(self, name: str, offset: int) -> Iterator[Body]:
        path = self._folder / name
        if not path.is_file():
            raise Missing(f"{path} is missing. Write the stick again with `jumpseat fleet export`.")
        with path.open("rb") as file:
            yield file.seek(offset), iter(lambda: file.read(CHUNK_BYTES), b"")


def retried(action: Callable[[], T]) -> T:
    for _ in range(ATTEMPTS - 1):
        try:
            return action()
        except Stalled:
            raise
        except Cut:
            continue
    return action()


def at_most(chunks: Iterator[bytes], limit: int, name: str) -> Iterator[bytes]:
    for chunk in chunks:
        if (limit := limit - len(chunk)) < 0:
            raise JumpseatError(f"Refused {name}: it is longer than it may be.")
        yield chunk


def read_whole(source: Source, name: str, limit: int) -> bytes:
    def read() -> bytes:
        with source.open(name, 0) as (_, chunks):
            return b"".join(at_most(chunks, limit, name))

    return retried(read)
