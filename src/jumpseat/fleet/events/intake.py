"""Batches as they arrive. All that wait are stored together, and only then acknowledged."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from jumpseat.fleet.auth.rate_limit import Allowance
from jumpseat.fleet.events import compaction
from jumpseat.fleet.events.admission import FATES, MOST_AT_ONCE, admit
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.events.rows import Batch
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.transport.messages import BatchMessage, Echo, parse, rejection
from jumpseat.protocol.events import EVENTS_PER_HOUR
from jumpseat.protocol.jobs import Code, Rejected
from jumpseat.protocol.stored import Json

_SECONDS_PER_FILE = 0.2  # at least, so that a busy fleet does not make a file of each batch
_log = logging.getLogger(__name__)


class Intake:
    def __init__(self, fleet: Fleet) -> None:
        # Events since the start. All keys are there at once, since other threads read it.
        self.counts = Counter(dict.fromkeys((*FATES, "throttled"), 0))
        self._lake = Lake(fleet)
        self._allowance = Allowance(EVENTS_PER_HOUR, 3600)
        self._waiting: list[tuple[Batch, Json, Future[Json]]] = []  # each with its echo
        self._size = 0
        self._change = threading.Condition()
        self._stopped = threading.Event()

    def take(self, device: str, payload: bytes) -> Future[Json]:
        """The reply, or Rejected."""
        reply, echo = Future[Json](), Json()
        try:
            echo = parse(Echo, payload).model_dump(exclude_none=True)
            message = parse(BatchMessage, payload)
            batch = Batch(device, now_ms(), message.era)
            batch.extend(message.events)
            with self._change:
                self._make_room(batch)
                self._waiting.append((batch, echo, reply))
                self._change.notify()
        except Rejected as error:
            reply.set_exception(Rejected(error.reply | echo))
        return reply

    @contextmanager
    def running(self) -> Iterator[None]:
        threads = [
            threading.Thread(target=self._keep_storing, daemon=True),
            threading.Thread(
                target=compaction.keep_up,
                args=(self._lake, self._stopped, self._count),
                daemon=True,
            ),
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            with self._change:
                self._stopped.set()
                self._change.notify()
            for thread in threads:
                thread.join(3)  # all of their work is safe to cut

    def _make_room(self, batch: Batch) -> None:
        if self._size + batch.size > MOST_AT_ONCE:
            why = "The server is busy."
        elif not self._allowance.take(batch.device, batch.size, time.monotonic()):
            why = f"The limit is {EVENTS_PER_HOUR} events an hour."
        else:
            self._size += batch.size
            return
        self._count(Counter(throttled=batch.size))
        raise rejection(Code.THROTTLED, why)

    def _keep_storing(self) -> None:
        while True:
            with self._change:
                self._change.wait_for(lambda: self._waiting or self._stopped.is_set())
                taken, self._waiting, self._size = self._waiting, [], 0
            if not taken:
                return
            rested = time.monotonic() + _SECONDS_PER_FILE
            try:
                receipts = admit(self._lake, [batch for batch, _, _ in taken])
            except Exception as error:  # whatever it was, the devices must keep their events
                _log.error("Cannot store events. %s", error)
                failure = rejection(Code.INTERNAL_ERROR, "The events cannot be stored now.")
                for _, echo, reply in taken:
                    reply.set_exception(Rejected(failure.reply | echo))
            else:
                for (_, echo, reply), receipt in zip(taken, receipts, strict=True):
                    self._count(receipt.counts)
                    stamp = {"timestamp": int(time.time()), "era": receipt.era}
                    reply.set_result(echo | stamp | receipt.counts)
            self._stopped.wait(rested - time.monotonic())

    def _count(self, counts: Counter[str]) -> None:
        with self._change:
            self.counts.update(counts)
