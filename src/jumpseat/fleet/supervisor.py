"""Runs the server's background jobs, each in a loop of its own that no error ends."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from jumpseat.errors import JumpseatError

_TICK_SECONDS = 0.5
_STUCK_AFTER_SECONDS = 3600
_STOP_SECONDS = 30
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BackgroundJob:
    """Work to repeat. `rest` gives the seconds to wait, from those that the last round took."""

    run: Callable[[], None]
    failure: str  # says what a failed round means
    rest: Callable[[float], float] = lambda worked: 0


class Supervisor:
    """Repeats jobs, and knows which of them fail or are stuck."""

    def __init__(self) -> None:
        self._problems: dict[str, str] = {}
        self._rounds: dict[str, tuple[float, str]] = {}  # under way: its start, and its `failure`

    def list_problems(self) -> dict[str, str]:
        """Returns a sentence for each job that is in trouble, by name."""
        stuck = {
            name: f"{failure} It has been stuck for an hour."
            for name, (start, failure) in self._rounds.copy().items()
            if time.monotonic() - start > _STUCK_AFTER_SECONDS
        }
        return self._problems.copy() | stuck

    @contextmanager
    def running(
        self, jobs: Mapping[str, BackgroundJob], stopped: threading.Event
    ) -> Iterator[None]:
        """Runs the jobs until the block ends, which sets `stopped`."""
        threads = [
            threading.Thread(target=self._repeat, args=(name, job, stopped), daemon=True)
            for name, job in jobs.items()
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stopped.set()
            for thread in threads:
                thread.join(_STOP_SECONDS)

    def run_once(self, name: str, job: BackgroundJob) -> None:
        self._rounds[name] = time.monotonic(), job.failure
        try:
            job.run()
            self._problems.pop(name, None)
        except Exception as error:  # the loop must outlive whatever a service does
            problem = f"{job.failure} {error}"
            if self._problems.get(name) != problem:
                _log.error("%s", problem, exc_info=not isinstance(error, JumpseatError | OSError))
            self._problems[name] = problem
        finally:
            del self._rounds[name]

    def _repeat(self, name: str, job: BackgroundJob, stopped: threading.Event) -> None:
        while not stopped.is_set():
            start = time.monotonic()
            self.run_once(name, job)
            end = time.monotonic()
            while not stopped.wait(_TICK_SECONDS):
                if time.monotonic() - end > job.rest(end - start):
                    break
