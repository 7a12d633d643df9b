"""One product's flagged questions and their clusters, as the refresher keeps them."""

import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from jumpseat.bundle.manifest import Part, read_manifest
from jumpseat.errors import JumpseatError
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.review import published, queue
from jumpseat.fleet.review.backend import ReviewBackend
from jumpseat.fleet.review.clustering import QuestionClusterer
from jumpseat.fleet.review.flagged_questions import FlaggedQuestion
from jumpseat.fleet.review.queue import QuestionGroup


class ProductQueue:
    """A product's review queue. Each public field is replaced whole, so any page may read it."""

    def __init__(self, fleet: Fleet, product: str) -> None:
        self._fleet, self._product = fleet, product
        self._clusterer: QuestionClusterer | None = None
        self._embedder_source: str | None = None  # the release that was last tried for an embedder
        self._embedder_key: tuple[str, str] | None = None  # its file's hash, and its language
        self._clustered: Mapping[str, FlaggedQuestion] | None = None
        self._question_leaders: Mapping[str, str] = {}
        self._topic_leaders: Mapping[str, str] = {}

        self.questions: Mapping[str, FlaggedQuestion] = {}
        self.ungrouped = 0
        self.problem: str | None = None

    @property
    def is_grouped(self) -> bool:
        return self._clustered is self.questions and not self.ungrouped

    def list_groups(self) -> list[QuestionGroup]:
        state = queue.read_state(self._fleet, self._product, questions := self.questions)
        return queue.group_questions(questions, self._question_leaders, state)

    def list_topics(self) -> list[QuestionGroup]:
        state = queue.read_state(self._fleet, self._product, questions := self.questions)
        return queue.group_topics(questions, self._topic_leaders, state)

    def cluster(self, backend: ReviewBackend | None, seconds: float) -> None:
        """Clusters new questions for one time slice. `ungrouped` says how many are left."""
        questions = self.questions
        if questions and backend:
            self._load_embedder(backend)
        if not self._clusterer or (questions is self._clustered and not self.ungrouped):
            self._clustered = questions
            return
        texts, deadline = (
            {k: one.question for k, one in questions.items()},
            time.monotonic() + seconds,
        )
        left = self._clusterer.update(texts, lambda: time.monotonic() > deadline)
        self._question_leaders = self._clusterer.list_question_leaders()
        self._topic_leaders = self._clusterer.list_topic_leaders()
        self.ungrouped, self._clustered = left, questions

    def _load_embedder(self, backend: ReviewBackend) -> None:
        """Loads the latest release's own embedder, so that the server needs no model hub."""
        with self._fleet.database.reading() as db:
            release = published.find_latest(db, self._product)
        if not release or release.version == self._embedder_source:
            return
        self._embedder_source = release.version
        try:
            with tempfile.TemporaryDirectory() as name:
                published.check_out(
                    self._fleet, release, folder := Path(name), Part.EMBEDDER.__eq__
                )
                manifest = read_manifest(folder)
                entry = manifest.files[Part.EMBEDDER]
                if (key := (entry.sha256, manifest.language)) != self._embedder_key:
                    embedder = backend.embedder(folder / entry.path, manifest.language)
                    self._clusterer, self._embedder_key = QuestionClusterer(embedder), key
                    self._clustered = None
            self.problem = None
        except (JumpseatError, OSError) as error:
            self.problem = f"Questions are grouped only by their words. {error}"
