"""Hands units to a writer in batches, a few at once, and saves each reply as it arrives."""

import hashlib
import json
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import asdict, dataclass
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import Protocol

from jumpseat.bundle.units.unit import Unit
from jumpseat.errors import JumpseatError
from jumpseat.quantize.work import WorkFolder

RESUMABLE = "What was written so far is kept: run the same command again to go on."
_TRIES = 3  # for the units that a reply leaves out
_MAX_FAILED_BATCHES = 5  # in a row; one alone may be a text that the writer refuses


@dataclass(frozen=True)
class WrittenQuestions:
    """What a writer gave one unit: questions, and one answer that serves them all."""

    questions: list[str]
    answer: str


class MalformedReplyError(JumpseatError):
    """A writer replied, but with nothing that can be used. Asking again may help."""


class QuestionWriter(Protocol):
    """A language model that writes about `batch_size` units at a time."""

    batch_size: int
    identity: str  # a run resumes only from the work of a writer with the same

    def write(
        self, units: Sequence[Unit], wordings: int, seed: int
    ) -> Sequence[WrittenQuestions | None]:
        """Returns up to `wordings` questions for each unit, or None for one to ask about again."""


class Batch:
    """The units of one request, and what has been written for them in this run or an earlier one.

    It is saved under a hash of its text, so it also survives a rebuild of the bundle.
    """

    def __init__(
        self, units: Sequence[Unit], wordings: int, seed: int, identity: str, work: WorkFolder
    ) -> None:
        self.units, self._wordings, self._seed, self._work = units, wordings, seed, work
        texts = [(unit.search_text, unit.quote) for unit in units]
        digest = hashlib.sha256(json.dumps([identity, wordings, seed, texts]).encode())
        self._part = f"written-{digest.hexdigest()[:24]}"
        self.written: list[WrittenQuestions | None] = [None] * len(units)
        self.fault = ""  # of the latest reply that could not be used
        if (work.folder / f"{self._part}.npz").exists():
            rows = json.loads(work.read(self._part, "rows").item())
            self.written = [row and WrittenQuestions(**row) for row in rows]

    @property
    def missing(self) -> dict[int, Unit]:
        return {at: unit for at, unit in enumerate(self.units) if self.written[at] is None}

    def fill(self, writer: QuestionWriter) -> "Batch":
        """Asks the writer about the units that have nothing yet."""
        for attempt in range(_TRIES):
            if not (missing := self.missing):
                break
            seed = (self._seed + attempt) % 2**31
            try:
                found = writer.write([*missing.values()], self._wordings, seed)
            except MalformedReplyError as error:
                self.fault = str(error)
                continue
            for at, written in zip(missing, found, strict=True):
                self.written[at] = written
            rows = json.dumps([each and asdict(each) for each in self.written])
            self._work.save(self._part, {"rows": rows.encode()})
        return self


def plan_batches(
    units: Sequence[Unit], writer: QuestionWriter, wordings: int, seed: int, work: WorkFolder
) -> list[Batch]:
    size = writer.batch_size
    return [
        Batch(units[at : at + size], wordings, seed * 1_000_003 + at, writer.identity, work)
        for at in range(0, len(units), size)
    ]


def write_batches(
    batches: Sequence[Batch], writer: QuestionWriter, concurrency: int = 1
) -> Generator[Batch, None, None]:
    """Yields each batch once it is written, in order. Raises if the writer is of no use."""
    failed, filled = 0, _fill_in_order(batches, writer, concurrency)
    try:
        for batch in filled:
            failed = 0 if any(batch.written) else failed + 1
            if failed == min(_MAX_FAILED_BATCHES, len(batches)):
                raise JumpseatError(f"{batch.fault} {RESUMABLE}")
            yield batch
    finally:
        filled.close()


def _fill_in_order(
    batches: Sequence[Batch], writer: QuestionWriter, concurrency: int
) -> Generator[Batch, None, None]:
    """The first request goes alone, so that a wrong address, model or key costs only one."""
    waiting: Iterator[Batch] = iter(batches)
    for batch in waiting:
        asks = bool(batch.missing)
        yield batch.fill(writer)
        if asks and concurrency > 1:
            break
    else:
        return
    running: deque[AsyncResult[Batch]] = deque()
    with ThreadPool(concurrency) as pool:  # unlike an executor's, its threads let Ctrl-C exit
        try:
            for batch in waiting:
                running.append(pool.apply_async(batch.fill, [writer]))
                if len(running) == concurrency:
                    yield _wait_for(running.popleft())
            while running:
                yield _wait_for(running.popleft())
        except (JumpseatError, GeneratorExit):
            for request in running:  # they are paid for, so let them be saved
                request.wait()
            raise


def _wait_for(request: "AsyncResult[Batch]") -> Batch:
    """Wakes now and then, since a Ctrl-C that comes just as a wait begins does not end it."""
    while not request.ready():
        request.wait(0.2)
    return request.get()
