"""Refreshes the dashboard's data on background threads, so that no page has to read events."""

import logging
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from jumpseat.bundle.manifest import Part, read_manifest
from jumpseat.errors import JumpseatError
from jumpseat.fleet.events.lake import EventFile, Lake, now_ms
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.queries.engines import DuckDbEngine
from jumpseat.fleet.queries.rollups import RollupCache
from jumpseat.fleet.review import published
from jumpseat.fleet.review.backend import ReviewBackend
from jumpseat.fleet.review.clustering import QuestionClusterer
from jumpseat.fleet.review.flagged_questions import FlaggedQuestion, read_flagged_questions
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
        self._clusterer: QuestionClusterer | None = None
        self._embedder_version: str | None = None  # a release's version
        self._questions_source: DuckDbEngine | None = None
        self._clustered: Mapping[str, FlaggedQuestion] | None = None

        self.files: list[EventFile] = []
        self.engine = self._rollups.to_engine()
        self.loaded: float = 0  # the share of stored events that has been read, at the start
        self.questions: Mapping[str, FlaggedQuestion] = {}
        self.question_leaders: Mapping[str, str] = {}
        self.topic_leaders: Mapping[str, str] = {}
        self.ungrouped = 0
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
            up_to_date = snapshot.files == self.files and self._questions_source is self.engine
        return up_to_date and self._clustered is self.questions and not self.ungrouped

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
        if self.loaded == 1 and (engine := self.engine) is not self._questions_source:
            self.questions, self._questions_source = read_flagged_questions(engine), engine

    def refresh_clusters(self) -> None:
        """Clusters new questions for one time slice. `ungrouped` says how many are left."""
        questions, deadline = self.questions, time.monotonic() + _CLUSTERING_SLICE_SECONDS
        if questions and not self._clusterer:
            self._load_embedder()
        if not self._clusterer or (questions is self._clustered and not self.ungrouped):
            self._clustered = questions
            return
        left = 0
        for left in self._clusterer.update({key: one.question for key, one in questions.items()}):
            if left and time.monotonic() > deadline:
                break
        self.question_leaders = dict(self._clusterer.questions.leader_of)
        self.topic_leaders = dict(self._clusterer.topics.leader_of)
        self.ungrouped, self._clustered = left, questions

    def _load_embedder(self) -> None:
        """Loads the latest release's own embedder, so that the server needs no model hub."""
        with self._fleet.database.reading() as db:
            release = published.find_latest(db)
        if not self._backend or not release or release.version == self._embedder_version:
            return
        self._embedder_version = release.version
        try:
            with tempfile.TemporaryDirectory() as name:
                published.check_out(self._fleet, release, folder := Path(name), [Part.EMBEDDER])
                manifest = read_manifest(folder)
                model = folder / manifest.files[Part.EMBEDDER].path
                self._clusterer = QuestionClusterer(
                    self._backend.embedder(model, manifest.language)
                )
            self._clustered = None
            self.problems.pop("embedder", None)
        except (JumpseatError, OSError) as error:
            self.problems["embedder"] = f"Questions are grouped only by their words. {error}"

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
