"""Refreshes the dashboard's data on background threads, so that no page has to read events."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from jumpseat.errors import JumpseatError
from jumpseat.fleet.dashboard.queues import ProductQueue
from jumpseat.fleet.events.lake import EventFile, Lake, now_ms
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.products import EventScope, read_event_scopes
from jumpseat.fleet.queries.engines import DuckDbEngine
from jumpseat.fleet.queries.rollups import RollupCache
from jumpseat.fleet.review.backend import ReviewBackend
from jumpseat.fleet.review.flagged_questions import read_flagged_questions
from jumpseat.fleet.rollouts.auto_halt import halt_regressions

_TICK_SECONDS = 0.5
_CLUSTERING_SLICE_SECONDS = 1
# Seconds of rest for each second of work, with and without recent visitors, so that ingest keeps
# most of the machine.
_REST_WHEN_ACTIVE, _REST_WHEN_IDLE = 1, 9
_IDLE_AFTER_SECONDS = 300
_log = logging.getLogger(__name__)


class DashboardRefresher:
    """Keeps the rollups, the flagged questions and their clusters current, with a thread for each.

    Each public field is replaced whole, so a page may read it at any time.
    """

    def __init__(self, fleet: Fleet, backend: ReviewBackend | None) -> None:
        self._fleet, self._backend, self._rollups = fleet, backend, RollupCache()
        self._stopped = threading.Event()
        self._queues_source: tuple[DuckDbEngine, dict[str, EventScope]] | None = None

        self.files: list[EventFile] = []
        self.engine = self._rollups.to_engine()
        self.loaded: float = 0  # the share of stored events that has been read, at the start
        self.queues: Mapping[str, ProductQueue] = {}  # by product
        self.problems: dict[str, str] = {}  # by job
        self.last_visit = time.monotonic()

    @contextmanager
    def running(self) -> Iterator[None]:
        jobs = {
            "figures": self.refresh_metrics,
            "queue": self.refresh_questions,
            "grouping": self.refresh_clusters,
        }
        threads = [threading.Thread(target=self._repeat, args=job) for job in jobs.items()]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stopped.set()
            for thread in threads:
                thread.join()

    def is_current(self) -> bool:
        """Whether all that is stored has been counted, listed and grouped."""
        with Lake(self._fleet).snapshot() as snapshot:
            is_listed = snapshot.files == self.files and self._queues_source == self._find_source()
        return is_listed and all(queue.is_grouped for queue in self.queues.values())

    def find_queue(self, product: str) -> ProductQueue:
        return self.queues.get(product) or ProductQueue(self._fleet, product)

    def refresh_metrics(self) -> None:
        """Rolls up new event files, and halts any rollout that they show to be a regression."""
        with Lake(self._fleet).snapshot() as snapshot:
            changed, rows = snapshot.files != self.files, sum(f.rows for f in snapshot.files)
            read = 0
            for file in self._rollups.refresh(snapshot, now_ms()):
                changed, read = True, read + file.rows
                if self._stopped.is_set():
                    return
                if self.loaded < 1 and read < rows:
                    self.files = snapshot.files
                    self.engine, self.loaded = self._rollups.to_engine(), read / rows
        if changed or self.loaded < 1:
            self.engine, self.loaded, self.files = self._rollups.to_engine(), 1, snapshot.files
            halt_regressions(self._fleet.database, self.engine)
        self._rollups.raise_if_unreadable()

    def refresh_questions(self) -> None:
        if self.loaded == 1 and (source := self._find_source()) != self._queues_source:
            engine, scopes = source
            queues = {product: self.find_queue(product) for product in scopes}
            for product, queue in queues.items():
                queue.questions = read_flagged_questions(engine, scopes[product])
            self.queues, self._queues_source = queues, source

    def refresh_clusters(self) -> None:
        for queue in self.queues.values():
            queue.cluster(self._backend, _CLUSTERING_SLICE_SECONDS)

    def _find_source(self) -> tuple[DuckDbEngine, dict[str, EventScope]]:
        with self._fleet.database.reading() as db:
            return self.engine, read_event_scopes(db)

    def _repeat(self, name: str, job: Callable[[], None]) -> None:
        while not self._stopped.is_set():
            start = time.monotonic()
            try:
                job()
                self.problems.pop(name, None)
            except Exception as error:  # the thread must outlive whatever the store does
                problem = f"The {name} cannot be brought up to date. {error}"
                if self.problems.get(name) != problem:
                    _log.error("%s", problem, exc_info=not isinstance(error, JumpseatError))
                self.problems[name] = problem
            end = time.monotonic()
            while not self._stopped.wait(_TICK_SECONDS):
                active = time.monotonic() - self.last_visit < _IDLE_AFTER_SECONDS
                rest = _REST_WHEN_ACTIVE if active else _REST_WHEN_IDLE
                if name == "figures" or time.monotonic() - end > rest * (end - start):
                    break
