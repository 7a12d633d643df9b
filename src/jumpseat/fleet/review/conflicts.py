"""Keeps a correction that contradicts the manual out of releases, unless someone overrides that.

An override is an entry in the audit log. It covers one answer to the questions that it then had.
"""

import tempfile
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from sqlalchemy import Connection, select

from jumpseat.bundle.manifest import FOR_SEARCH
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.review import published
from jumpseat.fleet.review.backend import ReviewBackend
from jumpseat.fleet.review.corrections import Correction, CorrectionText
from jumpseat.fleet.storage.database import log_action
from jumpseat.fleet.storage.tables import AnyRow, audit_log


class ManualCheckers:
    """Checks answers against each product's latest release, one at a time."""

    def __init__(self, fleet: Fleet, backend: ReviewBackend | None) -> None:
        self._fleet, self._backend, self._lock = fleet, backend, threading.Lock()
        self._opened: dict[str, tuple[str, Callable[[str, str], str]]] = {}  # with its version

    def find_conflict(self, product: str, questions: Iterable[str], answer: str) -> str:
        with self._fleet.database.reading() as db:
            release = published.find_latest(db, product)
        if not (release and self._backend):
            return ""
        with self._lock:
            if product not in self._opened or self._opened[product][0] != release.version:
                with tempfile.TemporaryDirectory() as name:
                    published.check_out(self._fleet, release, Path(name), FOR_SEARCH.__contains__)
                    self._opened[product] = release.version, self._backend.open_checker(Path(name))
            return _find_first(self._opened[product][1], questions, answer)


def record_override(db: Connection, saved: Correction, conflict: str, reason: str, by: str) -> None:
    details = {"reason": reason, "conflict": conflict, "answer": saved.latest.answer}
    log_action(db, by, "override", saved.number, details | {"keys": [*saved.latest.questions]})


def find_override(db: Connection, number: int, text: CorrectionText) -> AnyRow | None:
    entries = select(audit_log).filter_by(action="override", subject=str(number))
    for entry in db.execute(entries.order_by(audit_log.c.id.desc())).all():
        covered = entry.details
        if covered["answer"] == text.answer and text.questions.keys() <= {*covered["keys"]}:
            return entry
    return None


def find_unsettled(
    fleet: Fleet, backend: ReviewBackend, bundle: Path, listed: Iterable[Correction]
) -> dict[int, str]:
    """Returns what live corrections contradict in a bundle with no override, by their number."""
    with fleet.database.reading() as db:
        texts = {
            c.number: c.live for c in listed if c.live and not find_override(db, c.number, c.live)
        }
    if not texts:
        return {}
    check = backend.open_checker(bundle)
    found = {n: _find_first(check, t.questions.values(), t.answer) for n, t in texts.items()}
    return {number: conflict for number, conflict in found.items() if conflict}


def _find_first(check: Callable[[str, str], str], questions: Iterable[str], answer: str) -> str:
    return next(filter(None, (check(question, answer) for question in questions)), "")
