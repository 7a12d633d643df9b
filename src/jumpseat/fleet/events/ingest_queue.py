"""The queue for batches of events that devices send over HTTP or MQTT."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from jumpseat.fleet.auth.rate_limit import RateLimiter
from jumpseat.fleet.events import compaction
from jumpseat.fleet.events.batch_writer import MAX_EVENTS_PER_WRITE, OUTCOMES, write_batches
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.events.rows import EventBatch
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.transport.messages import (
    BatchMessage,
    ClientTokenMessage,
    make_rejection,
    parse_message,
)
from jumpseat.protocol.events import EVENTS_PER_HOUR
from jumpseat.protocol.jobs import ErrorCode, RequestRejected
from jumpseat.protocol.stored import Json

_MIN_SECONDS_PER_FILE = 0.2  # so that a busy fleet does not make a file of each batch
_log = logging.getLogger(__name__)


class IngestQueue:
    """A group commit: one thread stores all waiting batches together, then acknowledges them."""

    def __init__(self, fleet: Fleet) -> None:
        # Events since the start, by outcome. No key is added later, since other threads iterate it.
        self.counts = Counter(dict.fromkeys((*OUTCOMES, "throttled"), 0))
        self._lake = Lake(fleet)
        self._rate_limiter = RateLimiter(EVENTS_PER_HOUR, 3600)
        self._waiting: list[
            tuple[EventBatch, Json, Future[Json]]
        ] = []  # batch, client token, reply
        self._size = 0
        self._condition = threading.Condition()
        self._stopped = threading.Event()

    def submit(self, device: str, payload: bytes) -> Future[Json]:
        """Queues a batch. The future gives the reply once it is stored, or raises Rejected."""
        reply, echo = Future[Json](), Json()
        try:
            echo = parse_message(ClientTokenMessage, payload).model_dump(exclude_none=True)
            message = parse_message(BatchMessage, payload)
            batch = EventBatch(device, now_ms(), message.era)
            batch.extend(message.events)
            with self._condition:
                self._reserve_capacity(batch)
                self._waiting.append((batch, echo, reply))
                self._condition.notify()
        except RequestRejected as error:
            reply.set_exception(RequestRejected(error.reply | echo))
        return reply

    @contextmanager
    def running(self) -> Iterator[None]:
        """Runs the writer and compaction threads until the block ends."""
        threads = [
            threading.Thread(target=self._write_loop, daemon=True),
            threading.Thread(
                target=compaction.compact_until_stopped,
                args=(self._lake, self._stopped, self._add_counts),
                daemon=True,
            ),
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            with self._condition:
                self._stopped.set()
                self._condition.notify()
            for thread in threads:
                thread.join(3)  # all of their work is safe to interrupt

    def _reserve_capacity(self, batch: EventBatch) -> None:
        if self._size + batch.size > MAX_EVENTS_PER_WRITE:
            why = "The server is busy."
        elif not self._rate_limiter.take(batch.device, batch.size, time.monotonic()):
            why = f"The limit is {EVENTS_PER_HOUR} events an hour."
        else:
            self._size += batch.size
            return
        self._add_counts(Counter(throttled=batch.size))
        raise make_rejection(ErrorCode.THROTTLED, why)

    def _write_loop(self) -> None:
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._waiting or self._stopped.is_set())
                taken, self._waiting, self._size = self._waiting, [], 0
            if not taken:
                return
            next_write = time.monotonic() + _MIN_SECONDS_PER_FILE
            try:
                receipts = write_batches(self._lake, [batch for batch, _, _ in taken])
            except Exception as error:  # whatever it was, the devices must keep their events
                _log.error("Cannot store events. %s", error)
                failure = make_rejection(
                    ErrorCode.INTERNAL_ERROR, "The events cannot be stored now."
                )
                for _, echo, reply in taken:
                    reply.set_exception(RequestRejected(failure.reply | echo))
            else:
                for (_, echo, reply), receipt in zip(taken, receipts, strict=True):
                    self._add_counts(receipt.counts)
                    stamp = {"timestamp": int(time.time()), "era": receipt.era}
                    reply.set_result(echo | stamp | receipt.counts)
            self._stopped.wait(next_write - time.monotonic())

    def _add_counts(self, counts: Counter[str]) -> None:
        with self._condition:
            self.counts.update(counts)
