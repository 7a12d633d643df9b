"""Asks releases the fleet's commonest questions in the background, for the rollouts page."""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth.credentials import hash_token
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.review import preview
from jumpseat.fleet.review.backend import ReviewBackend
from jumpseat.fleet.storage.tables import AnyRow

_REMEMBERED_ANSWERS = 4000
_RETRY_SECONDS = 60
_log = logging.getLogger(__name__)


class TrialRunner:
    """Asks one release at a time, and keeps its answers under hashes of the drivers' words."""

    def __init__(self, fleet: Fleet, backend: ReviewBackend | None) -> None:
        self._fleet, self._backend = fleet, backend
        self._worker, self._lock = ThreadPoolExecutor(1), threading.Lock()
        self._answers: OrderedDict[tuple[str, str], str] = OrderedDict()
        self._asking: set[str] = set()
        self._failures: dict[str, tuple[float, str]] = {}  # when and why, by version

    def find_answers(self, release: AnyRow, questions: Sequence[str]) -> list[str] | None:
        """Returns the release's answers, or else starts to ask for them and returns None."""
        if not self._backend:
            raise JumpseatError("This server runs no model. Use `jumpseat fleet changes`.")
        version = release.version
        with self._lock:
            missing = [q for q in questions if (version, hash_token(q)) not in self._answers]
            if not missing:
                return [self._answers[version, hash_token(question)] for question in questions]
            failure = self._failures.get(version)
            if failure and time.monotonic() - failure[0] < _RETRY_SECONDS:
                raise JumpseatError(failure[1])
            if version not in self._asking:
                self._asking.add(version)
                self._worker.submit(self._ask, self._backend, release, missing)
        return None

    def stop(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def _ask(self, backend: ReviewBackend, release: AnyRow, questions: list[str]) -> None:
        found: list[str] = []
        try:
            found = preview.ask_release(self._fleet, backend, release, questions)
        except Exception as error:  # the page must show any failure, or it would wait for ever
            if not isinstance(error, JumpseatError | OSError):
                _log.exception("Asking release %s failed.", release.version)
            self._failures[release.version] = time.monotonic(), str(error) or repr(error)
        with self._lock:
            for question, answer in zip(questions, found, strict=False):
                self._answers[release.version, hash_token(question)] = answer
            while len(self._answers) > _REMEMBERED_ANSWERS:
                self._answers.popitem(last=False)
            self._asking.remove(release.version)
