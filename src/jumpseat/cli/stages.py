"""Shows progress on standard error: bars on a terminal, and otherwise an occasional line."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from jumpseat.progress import Progress, Stages

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def show_progress() -> Iterator[Stages]:
    """Yields a `Stages` callback that displays each stage's progress."""
    if not sys.stderr.isatty():
        yield _log_progress
        return
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
    name = progress.TextColumn("{task.description}", markup=False)
    bars = progress.Progress(name, *columns, console=Console(stderr=True), redirect_stdout=False)

    def start(stage: str) -> Progress:
        bars.start()  # not before the first stage, since a download draws its own bars
        task = bars.add_task(stage, total=None)
        return lambda done, total: bars.update(task, completed=done, total=total)

    try:
        yield start
    finally:
        if bars.tasks:
            bars.stop()


def _log_progress(stage: str) -> Progress:
    print(stage, file=sys.stderr)
    latest = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal latest
        if time.monotonic() - latest > _SECONDS_BETWEEN_LINES:
            latest = time.monotonic()
            print(f"{stage}: {done:,} of {total:,}", file=sys.stderr)

    return report
