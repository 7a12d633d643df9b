"""Builds the next release in the background, for the corrections page."""

import logging
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from jumpseat.errors import JumpseatError
from jumpseat.fleet import staleness
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.review import amending, corrections
from jumpseat.fleet.review.backend import ReviewBackend
from jumpseat.fleet.storage.database import log_action
from jumpseat.fleet.storage.tables import AnyRow, audit_log
from jumpseat.progress import Progress
from jumpseat.protocol.release import DEFAULT_PRODUCT

_log = logging.getLogger(__name__)


@dataclass
class BuildStage:
    """The progress of one stage of a build."""

    name: str
    done: int = 0
    total: int = 0


@dataclass
class ReleaseBuild:
    """One build's progress, and then how it ended."""

    product: str
    version: str
    stages: list[BuildStage] = field(default_factory=list)
    running: bool = True
    failure: str | None = None


class BuildRunner:
    """Runs one build at a time on a thread. The log keeps how each ended."""

    def __init__(self, fleet: Fleet, backend: ReviewBackend | None) -> None:
        self._fleet, self._backend = fleet, backend
        self._start_lock, self._stopping = threading.Lock(), False
        self._thread: threading.Thread | None = None
        self.latest: ReleaseBuild | None = None

    def start(self, product: str, base: str, version: str, by: str, seen: int) -> None:
        with self._start_lock:
            if not self._backend:
                raise JumpseatError("This server cannot build. Use `jumpseat fleet amend`.")
            try:
                plan = amending.plan_release(self._fleet, base, version, product)
            finally:  # so that the plan is what the page showed, and staleness explains an error
                with self._fleet.database.reading() as db:
                    _require_unchanged(db, product, seen)
            if self.latest and self.latest.running:
                raise JumpseatError(f"{self.latest.version} is being built. Wait for it to end.")
            build = ReleaseBuild(product, plan.version)
            with self._fleet.database.writing() as db:
                log_action(db, by, "build", plan.version, {"product": product})
            self.latest = build
            self._thread = threading.Thread(target=self._run, args=(build, self._backend, plan, by))
            self._thread.start()

    def find_latest(self, db: Connection, product: str) -> ReleaseBuild | None:
        """Returns the product's build that is under way, or else how its last attempt ended."""
        with self._start_lock:
            if self.latest and self.latest.running and self.latest.product == product:
                return self.latest
            entry = next(_list_entries(db, product), None)
        if not entry:
            return None
        failures = {"build": "The server stopped during the build.", "publish": None}
        failure = failures.get(entry.action, entry.details.get("reason"))
        return ReleaseBuild(product, entry.subject, running=False, failure=failure)

    def stop(self) -> None:
        """Aborts any build at its next step, and waits for it. It leaves nothing behind."""
        self._stopping = True
        if self._thread:
            self._thread.join()

    def _run(
        self, build: ReleaseBuild, backend: ReviewBackend, plan: amending.AmendPlan, by: str
    ) -> None:
        def begin(name: str) -> Progress:
            def report(done: int, total: int) -> None:
                if self._stopping:
                    raise JumpseatError("The server was stopped.")
                stage.done, stage.total = done, total

            build.stages.append(stage := BuildStage(name))
            report(0, 0)
            return report

        try:
            amending.build_release(self._fleet, backend, plan, by, begin)
        except Exception as error:  # the page must show any failure, or it would wait for ever
            if not isinstance(error, JumpseatError | OSError):
                _log.exception("Building %s failed.", plan.version)
            build.failure = str(error) or repr(error)
            details = {"product": build.product, "reason": build.failure}
            with self._fleet.database.writing() as db:
                log_action(db, by, "failed-build", plan.version, details)
        finally:
            build.running = False


def _list_entries(db: Connection, product: str) -> Iterator[AnyRow]:
    """Yields the log's entries on making the product's releases, the latest first."""
    made = select(audit_log).where(audit_log.c.action.in_(("build", "failed-build", "publish")))
    entries = db.execute(made.order_by(audit_log.c.id.desc())).all()
    return (row for row in entries if row.details.get("product", DEFAULT_PRODUCT) == product)


def _require_unchanged(db: Connection, product: str, seen: int) -> None:
    numbers = (correction.number for correction in corrections.list_all(db, product))
    staleness.require_unchanged(db, seen, corrections.LIVE_ACTIONS, "correction", numbers)
    versions = (entry.subject for entry in _list_entries(db, product))
    staleness.require_unchanged(db, seen, ("build", "publish"), "release", versions)
