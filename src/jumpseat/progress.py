"""The callback types through which long jobs report their progress."""

from collections.abc import Callable

Progress = Callable[[int, int], None]  # (done, total)
Stages = Callable[[str], Progress]  # starts the stage of that name


def ignore_progress(stage: str) -> Progress:
    """A `Stages` callback that reports nothing."""
    return lambda done, total: None
