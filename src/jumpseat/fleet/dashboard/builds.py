"""Building the next release in the background, one at a time."""

import logging
import threading
from dataclasses import dataclass, field

from jumpseat.errors import JumpseatError
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.review import amending
from jumpseat.fleet.review.tools import Tools
from jumpseat.fleet.storage.database import note
from jumpseat.progress import Progress

_log = logging.getLogger(__name__)


@dataclass
class Stage:
    name: str
    done: int = 0
    total: int = 0


@dataclass
class Build:
    version: str
    stages: list[Stage] = field(default_factory=list)
    result: amending.Amended | None = None
    failure: str | None = None

    @property
    def running(self) -> bool:
        return not (self.result or self.failure)


class Builds:
    def __init__(self, fleet: Fleet, tools: Tools | None) -> None:
        self._fleet, self._tools = fleet, tools
        self._starting, self._stopping = threading.Lock(), False
        self._thread: threading.Thread | None = None
        self.latest: Build | None = None

    def start(self, base: str | None, version: str | None, by: str) -> None:
        with self._starting:
            if not self._tools:
                raise JumpseatError("This server cannot build. Use `jumpseat fleet amend`.")
            if self.latest and self.latest.running:
                raise JumpseatError(f"{self.latest.version} is being built. Wait for it to end.")
            with self._fleet.database.reading() as db:
                order = amending.order(db, base, version)
            self.latest = Build(order.version)
            arguments = self.latest, self._tools, order, by
            self._thread = threading.Thread(target=self._run, args=arguments)
            self._thread.start()

    def stop(self) -> None:
        """A build ends at its next step, and leaves nothing."""
        self._stopping = True
        if self._thread:
            self._thread.join()

    def _run(self, build: Build, tools: Tools, order: amending.Order, by: str) -> None:
        def begin(name: str) -> Progress:
            def report(done: int, total: int) -> None:
                if self._stopping:
                    raise JumpseatError("The server was stopped.")
                stage.done, stage.total = done, total

            build.stages.append(stage := Stage(name))
            report(0, 0)
            return report

        try:
            build.result = amending.carry_out(self._fleet, tools, order, by, begin)
        except Exception as error:  # the page must show any failure, or it would wait for ever
            if not isinstance(error, JumpseatError | OSError):
                _log.exception("Building %s failed.", order.version)
            build.failure = str(error) or repr(error)
            with self._fleet.database.writing() as db:
                note(db, by, "failed-build", order.version, {"reason": build.failure})
