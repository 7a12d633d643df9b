"""Continuous batching: sequences share forward passes, and join or leave between passes."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue

from jumpseat.engine.generation import GenerationSequence, advance
from jumpseat.engine.model import Model
from jumpseat.engine.sampling import Sampler, SamplingParams
from jumpseat.engine.session import BATCH_ROWS, Session, cached_prefix_length
from jumpseat.serve.detokenizer import Delta, Detokenizer

SLOTS = 8
_MAX_PREFILL_ROWS = 2 * BATCH_ROWS  # per pass, since decoding sequences wait for it
# A job waits if a running one is about to cache at least this many more tokens of its prompt.
_MIN_SHARED_PREFIX = 8
# More sequences than this fill the kernels' tiles, and then a draft token costs a whole row.
_MAX_DRAFTING_SEQUENCES = 2


@dataclass(eq=False)
class ChoiceJob:
    """One choice of a request, which the scheduler generates as one sequence."""

    prompt: list[int]
    settings: SamplingParams
    sampler: Sampler
    detokenizer: Detokenizer
    deliver: Callable[[Delta | Exception], None]  # from the scheduler's thread
    disconnected: threading.Event
    reused: int = 0  # tokens of the prompt that were in the cache


class Scheduler:
    """Runs up to SLOTS sequences on its own thread, and reuses prefixes across their KV caches."""

    def __init__(self, model: Model, context: int) -> None:
        self._ends = model.tokenizer.eos_ids
        self._idle = [model.session(context) for _ in range(SLOTS)]  # unused pages cost no memory
        self._arrivals: SimpleQueue[ChoiceJob | None] = SimpleQueue()
        self._waiting: list[ChoiceJob] = []
        self._running: dict[ChoiceJob, GenerationSequence] = {}
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def load(self) -> dict[str, int]:
        waiting = len(self._waiting) + self._arrivals.qsize()
        return {"running": len(self._running), "waiting": waiting}

    def submit(self, job: ChoiceJob) -> None:
        self._arrivals.put(job)

    def close(self) -> None:
        self._arrivals.put(None)
        self._thread.join()

    def _run(self) -> None:
        while self._take_arrivals():
            try:
                self._admit()
            except Exception as error:  # such as a lack of memory; later jobs may fare better
                if self._waiting:
                    self._waiting.pop(0).deliver(error)
            if self._running:
                self._step(self._select_batch())

    def _take_arrivals(self) -> bool:
        while not (self._arrivals.empty() and (self._running or self._waiting)):
            if not (job := self._arrivals.get()):
                return False
            self._waiting.append(job)
        return True

    def _admit(self) -> None:
        """Drops the jobs of disconnected clients, and starts waiting jobs in free sessions."""
        for job in [job for job in self._running if job.disconnected.is_set()]:
            self._release(job)
        self._waiting = [job for job in self._waiting if not job.disconnected.is_set()]
        while self._waiting and self._idle:
            job = self._waiting[0]
            sessions = [*self._idle, *(writer.session for writer in self._running.values())]
            lengths = {
                session: cached_prefix_length(session.tokens, job.prompt) for session in sessions
            }
            length = lengths[source := max(lengths, key=lengths.__getitem__)]
            upcoming = (cached_prefix_length(other.prompt, job.prompt) for other in self._running)
            if max(upcoming, default=0) >= length + _MIN_SHARED_PREFIX:
                return
            session = self._prepare_session(source, length)
            writer = GenerationSequence(session, job.prompt, job.settings, self._ends, job.sampler)
            self._idle.remove(session)
            self._running[self._waiting.pop(0)], job.reused = writer, writer.cached_tokens

    def _prepare_session(self, source: Session, length: int) -> Session:
        """Returns an idle session that holds the first `length` tokens of `source`.

        An idle `source` is reused only if the prefix is at least half of its cache, since its own
        conversation may continue.
        """
        if source in self._idle and 2 * length >= len(source.tokens):
            session = source
        else:
            session = self._idle[0]  # the least recently used
        if length and session is not source:
            session.copy_from(source, length)
        return session

    def _select_batch(self) -> list[ChoiceJob]:
        jobs, prefill_budget = [], _MAX_PREFILL_ROWS
        for job, writer in self._running.items():
            unread = max(0, len(job.prompt) - len(writer.session.tokens))
            if prefill_budget > 0 or not unread:
                jobs.append(job)
                prefill_budget -= min(unread, BATCH_ROWS)
            if len(self._running) > _MAX_DRAFTING_SEQUENCES:
                writer.drop_draft()
        return jobs

    def _step(self, jobs: list[ChoiceJob]) -> None:
        """Runs one pass. If it fails, each job retries alone, so that only the culprit ends."""
        try:
            advance([self._running[job] for job in jobs], None)
            for job in jobs:
                self._deliver_tokens(job)
        except Exception as error:
            for job in filter(self._running.__contains__, jobs):
                if len(jobs) > 1:
                    self._step([job])
                else:
                    self._release(job)
                    job.deliver(error)

    def _deliver_tokens(self, job: ChoiceJob) -> None:
        writer = self._running[job]
        delta = job.detokenizer.feed(writer.outputs, writer.finish_reason)
        writer.outputs.clear()
        if delta.finish_reason:
            self._release(job)
        if delta.text or delta.finish_reason:
            job.deliver(delta)

    def _release(self, job: ChoiceJob) -> None:
        self._idle.append(self._running.pop(job).session)
