"""Refreshes the dashboard's data on background threads, so that no page has to read events."""

import threading
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager

from jumpseat.fleet.dashboard.queues import ProductQueue
from jumpseat.fleet.events.lake import EventFile, Lake, now_ms
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.products import EventScope, read_event_scopes
from jumpseat.fleet.queries.engines import DuckDbEngine
from jumpseat.fleet.queries.rollups import RollupCache
from jumpseat.fleet.review.backend import ReviewBackend
from jumpseat.fleet.review.flagged_questions import read_flagged_questions
from jumpseat.fleet.rollouts.auto_halt import halt_regressions
from jumpseat.fleet.supervisor import BackgroundJob, Supervisor

_CLUSTERING_SLICE_SECONDS = 1
# Seconds of rest for each second of work, with and without recent visitors, so that ingest keeps
# most of the machine.
_REST_WHEN_ACTIVE, _REST_WHEN_IDLE = 1, 9
_IDLE_AFTER_SECONDS = 300


class DashboardRefresher:
    """Keeps the rollups, the flagged questions and their clusters current, with a thread for each.

    Each public field is replaced whole, so a page may read it at any time.
    """

    def __init__(self, fleet: Fleet, backend: ReviewBackend | None) -> None:
        self._fleet, self._backend, self._rollups = fleet, backend, RollupCache()
        self._stopped = threading.Event()
        self._queues_source: tuple[DuckDbEngine, dict[str, EventScope]] | None = None
        self._judged: DuckDbEngine | None = None

        self.files: list[EventFile] = []
        self.engine = self._rollups.to_engine()
        self.loaded: float = 0  # the share of stored events that has been read, at the start
        self.queues: Mapping[str, ProductQueue] = {}  # by product
        self.supervisor = Supervisor()
        self.last_visit = time.monotonic()

    def running(self) -> AbstractContextManager[None]:
        late, rest = "The {} cannot be brought up to date.".format, self._measure_rest
        jobs = {
            "events": BackgroundJob(self.refresh_metrics, late("figures")),
            "halting": BackgroundJob(self.judge_rollouts, "No rollout can be halted for flags."),
            "queue": BackgroundJob(self.refresh_questions, late("queue"), rest),
            "grouping": BackgroundJob(self.refresh_clusters, late("grouping"), rest),
        }
        return self.supervisor.running(jobs, self._stopped)

    def is_current(self) -> bool:
        """Whether all that is stored has been counted, judged, listed and grouped."""
        with Lake(self._fleet).snapshot() as snapshot:
            is_listed = snapshot.files == self.files and self._queues_source == self._find_source()
        is_listed = is_listed and self._judged is self.engine
        return is_listed and all(queue.is_grouped for queue in self.queues.values())

    def find_queue(self, product: str) -> ProductQueue:
        return self.queues.get(product) or ProductQueue(self._fleet, product)

    def refresh_metrics(self) -> None:
        """Rolls up new event files."""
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
        self._rollups.raise_if_unreadable()

    def judge_rollouts(self) -> None:
        """Halts any rollout that new events show to be a regression. A failure is tried again."""
        if self.loaded == 1 and (engine := self.engine) is not self._judged:
            halt_regressions(self._fleet.database, engine)
            self._judged = engine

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

    def _measure_rest(self, worked: float) -> float:
        is_active = time.monotonic() - self.last_visit < _IDLE_AFTER_SECONDS
        return worked * (_REST_WHEN_ACTIVE if is_active else _REST_WHEN_IDLE)
