"""Continuous batching: sequences join and leave between two forward passes that they share."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue

from jumpseat.engine.generation import Writer, advance
from jumpseat.engine.model import Model
from jumpseat.engine.sampling import Sampler, Settings
from jumpseat.engine.session import BATCH_ROWS, Session, reusable
from jumpseat.serve.detokenizer import Delta, Speller

SLOTS = 8
_PROMPT_ROWS = 2 * BATCH_ROWS  # in one pass, which the sequences that are writing must sit through
_WORTH_WAITING = 8  # tokens of a prompt that another sequence is about to read
_MOST_DRAFTERS = 2  # more sequences fill the kernels' tiles, and then a guess costs a whole row


@dataclass(eq=False)
class Job:
    """One choice of a request."""

    prompt: list[int]
    settings: Settings
    sampler: Sampler
    speller: Speller
    deliver: Callable[[Delta | Exception], None]  # from the scheduler's thread
    departure: threading.Event
    reused: int = 0  # tokens of the prompt that were in the cache


class Scheduler:
    def __init__(self, model: Model, context: int) -> None:
        self._ends = model.tokenizer.ends
        self._idle = [model.session(context) for _ in range(SLOTS)]  # untouched room costs nothing
        self._arrivals: SimpleQueue[Job | None] = SimpleQueue()
        self._waiting: list[Job] = []
        self._running: dict[Job, Writer] = {}
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def load(self) -> dict[str, int]:
        waiting = len(self._waiting) + self._arrivals.qsize()
        return {"running": len(self._running), "waiting": waiting}

    def submit(self, job: Job) -> None:
        self._arrivals.put(job)

    def close(self) -> None:
        self._arrivals.put(None)
        self._thread.join()

    def _run(self) -> None:
        while self._take_arrivals():
            try:
                self._seat()
            except Exception as error:  # such as a lack of memory; later jobs may fare better
                if self._waiting:
                    self._waiting.pop(0).deliver(error)
            if self._running:
                self._step(self._next_jobs())

    def _take_arrivals(self) -> bool:
        while not (self._arrivals.empty() and (self._running or self._waiting)):
            if not (job := self._arrivals.get()):
                return False
            self._waiting.append(job)
        return True

    def _seat(self) -> None:
        for job in [job for job in self._running if job.departure.is_set()]:
            self._release(job)
        self._waiting = [job for job in self._waiting if not job.departure.is_set()]
        while self._waiting and self._idle:
            job = self._waiting[0]
            sessions = [*self._idle, *(writer.session for writer in self._running.values())]
            lengths = {session: reusable(session.tokens, job.prompt) for session in sessions}
            length = lengths[source := max(lengths, key=lengths.__getitem__)]
            coming = (reusable(other.prompt, job.prompt) for other in self._running)
            if max(coming, default=0) >= length + _WORTH_WAITING:
                return
            session = self._session_with(source, length)
            writer = Writer(session, job.prompt, job.settings, self._ends, job.sampler)
            self._idle.remove(session)
            self._running[self._waiting.pop(0)], job.reused = writer, writer.reused

    def _session_with(self, source: Session, length: int) -> Session:
        """A cache that holds much more than the prefix is spared, since its talk may go on."""
        if source in self._idle and 2 * length >= len(source.tokens):
            session = source
        else:
            session = self._idle[0]  # the longest unused
        if length and session is not source:
            session.copy_from(source, length)
        return session

    def _next_jobs(self) -> list[Job]:
        jobs, room = [], _PROMPT_ROWS
        for job, writer in self._running.items():
            unread = max(0, len(job.prompt) - len(writer.session.tokens))
            if room > 0 or not unread:
                jobs.append(job)
                room -= min(unread, BATCH_ROWS)
            if len(self._running) > _MOST_DRAFTERS:
                writer.drop_draft()
        return jobs

    def _step(self, jobs: list[Job]) -> None:
        """After a failure each goes on alone for a pass, so that only its cause ends."""
        try:
            advance([self._running[job] for job in jobs], None)
            for job in jobs:
                self._report(job)
        except Exception as error:
            for job in filter(self._running.__contains__, jobs):
                if len(jobs) > 1:
                    self._step([job])
                else:
                    self._release(job)
                    job.deliver(error)

    def _report(self, job: Job) -> None:
        writer = self._running[job]
        delta = job.speller.take(writer.ready, writer.finish_reason)
        writer.ready.clear()
        if delta.finish_reason:
            self._release(job)
        if delta.text or delta.finish_reason:
            job.deliver(delta)

    def _release(self, job: Job) -> None:
        self._idle.append(self._running.pop(job).session)
