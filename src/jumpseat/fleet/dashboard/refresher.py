"""What the pages show, kept current by threads of their own, so that no request reads events."""

import logging
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from jumpseat.bundle.manifest import Part, read_manifest
from jumpseat.errors import JumpseatError
from jumpseat.fleet.events.lake import File, Lake, now_ms
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.queries.engines import Duck
from jumpseat.fleet.queries.rollups import Rollups
from jumpseat.fleet.review import published
from jumpseat.fleet.review.grouping import Grouping
from jumpseat.fleet.review.tools import Tools
from jumpseat.fleet.review.wordings import Wording, read_wordings
from jumpseat.fleet.rollouts.halting import halt_worse

_TICK_SECONDS = 0.5
_TURN_SECONDS = 1  # of grouping
# For each second of work, so that ingest keeps most of the machine.
_REST_WATCHED, _REST_UNWATCHED = 1, 9
_WATCHED_SECONDS = 300
_log = logging.getLogger(__name__)


class Watcher:
    """Each public field is replaced whole, so a page may read it at any time."""

    def __init__(self, fleet: Fleet, tools: Tools | None) -> None:
        self._fleet, self._tools, self._rollups = fleet, tools, Rollups()
        self._stopped = threading.Event()
        self._grouping: Grouping | None = None
        self._embedder_of: str | None = None  # a release's version
        self._read_from: Duck | None = None
        self._grouped: Mapping[str, Wording] | None = None

        self.files: list[File] = []
        self.engine = self._rollups.engine()
        self.loaded: float = 0  # the share of stored events that has been read, at the start
        self.wordings: Mapping[str, Wording] = {}
        self.question_leaders: Mapping[str, str] = {}
        self.topic_leaders: Mapping[str, str] = {}
        self.ungrouped = 0
        self.problems: dict[str, str] = {}  # by job
        self.visited = time.monotonic()

    @contextmanager
    def running(self) -> Iterator[None]:
        jobs = {"figures": self.count, "queue": self.list_questions, "grouping": self.group}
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
            listed = snapshot.files == self.files and self._read_from is self.engine
        return listed and self._grouped is self.wordings and not self.ungrouped

    def count(self) -> None:
        with Lake(self._fleet).snapshot() as snapshot:
            changed, rows = snapshot.files != self.files, sum(f.rows for f in snapshot.files)
            read = 0
            for file in self._rollups.follow(snapshot, now_ms()):
                changed, read = True, read + file.rows
                if self._stopped.is_set():
                    return
                if self.loaded < 1 and read < rows:
                    self.files = snapshot.files
                    self.engine, self.loaded = self._rollups.engine(), read / rows
        if changed or self.loaded < 1:
            self.engine, self.loaded, self.files = self._rollups.engine(), 1, snapshot.files
            halt_worse(self._fleet.database, self.engine)
        self._rollups.check()

    def list_questions(self) -> None:
        if self.loaded == 1 and (engine := self.engine) is not self._read_from:
            self.wordings, self._read_from = read_wordings(engine), engine

    def group(self) -> None:
        wordings, deadline = self.wordings, time.monotonic() + _TURN_SECONDS
        if wordings and not self._grouping:
            self._load_embedder()
        if not self._grouping or (wordings is self._grouped and not self.ungrouped):
            self._grouped = wordings
            return
        left = 0
        for left in self._grouping.follow({key: one.question for key, one in wordings.items()}):
            if left and time.monotonic() > deadline:
                break
        self.question_leaders = dict(self._grouping.questions.leader_of)
        self.topic_leaders = dict(self._grouping.topics.leader_of)
        self.ungrouped, self._grouped = left, wordings

    def _load_embedder(self) -> None:
        """The latest release's own, so that the server needs no model hub."""
        with self._fleet.database.reading() as db:
            release = published.latest(db)
        if not self._tools or not release or release.version == self._embedder_of:
            return
        self._embedder_of = release.version
        try:
            with tempfile.TemporaryDirectory() as name:
                published.check_out(self._fleet, release, folder := Path(name), [Part.EMBEDDER])
                listed = read_manifest(folder)
                model = folder / listed.files[Part.EMBEDDER].path
                self._grouping = Grouping(self._tools.embedder(model, listed.language))
            self._grouped = None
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
                watched = time.monotonic() - self.visited < _WATCHED_SECONDS
                rest = _REST_WATCHED if watched else _REST_UNWATCHED
                if name == "figures" or time.monotonic() - end > rest * (end - start):
                    break
