"""Builds the next release in the background, for the corrections page."""

import logging
import threading
from dataclasses import dataclass, field

from jumpseat.errors import JumpseatError
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.review import amending
from jumpseat.fleet.review.backend import ReviewBackend
from jumpseat.fleet.storage.database import log_action
from jumpseat.progress import Progress

_log = logging.getLogger(__name__)


@dataclass
class BuildStage:
    """The progress of one stage of a build."""

    name: str
    done: int = 0
    total: int = 0


@dataclass
class ReleaseBuild:
    """One build's progress, and then its result or failure."""

    version: str
    stages: list[BuildStage] = field(default_factory=list)
    result: amending.AmendResult | None = None
    failure: str | None = None

    @property
    def running(self) -> bool:
        return not (self.result or self.failure)


class BuildRunner:
    """Runs one build at a time on a thread, and keeps the latest for the page to show."""

    def __init__(self, fleet: Fleet, backend: ReviewBackend | None) -> None:
        self._fleet, self._backend = fleet, backend
        self._start_lock, self._stopping = threading.Lock(), False
        self._thread: threading.Thread | None = None
        self.latest: ReleaseBuild | None = None

    def start(self, base: str | None, version: str | None, by: str) -> None:
        with self._start_lock:
            if not self._backend:
                raise JumpseatError("This server cannot build. Use `jumpseat fleet amend`.")
            if self.latest and self.latest.running:
                raise JumpseatError(f"{self.latest.version} is being built. Wait for it to end.")
            with self._fleet.database.reading() as db:
                plan = amending.plan_release(db, base, version)
            self.latest = ReleaseBuild(plan.version)
            arguments = self.latest, self._backend, plan, by
            self._thread = threading.Thread(target=self._run, args=arguments)
            self._thread.start()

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
            build.result = amending.build_release(self._fleet, backend, plan, by, begin)
        except Exception as error:  # the page must show any failure, or it would wait for ever
            if not isinstance(error, JumpseatError | OSError):
                _log.exception("Building %s failed.", plan.version)
            build.failure = str(error) or repr(error)
            with self._fleet.database.writing() as db:
                log_action(db, by, "failed-build", plan.version, {"reason": build.failure})
