"""The timer that ends a release's updater when it hangs.

The launcher starts it as an alarm, which the kernel delivers wherever the process is stuck. The
updater puts the alarm off before each step that may take long. In any other process these calls do
nothing.
"""

import signal
import sys
import time

OPTION = "jumpseat_watchdog"  # a Python -X option, with the seconds that the timer starts at
_MAX_SECONDS_WITHOUT_PROGRESS = 1800  # ends a loop of steps that each keep to their own time
_SLOWEST_DISK_BYTES_PER_SECOND = 2_000_000
_last_progress = time.monotonic()


def allow_seconds(seconds: float) -> None:
    """Allows the next step this long, on top of the timer's own time."""
    margin = sys._xoptions.get(OPTION)
    if margin and time.monotonic() - _last_progress < _MAX_SECONDS_WITHOUT_PROGRESS:
        signal.setitimer(signal.ITIMER_REAL, float(margin) + seconds)


def allow_disk_bytes(count: int) -> None:
    """Allows the next step the time to read or write this much."""
    allow_seconds(count / _SLOWEST_DISK_BYTES_PER_SECOND)


def note_progress() -> None:
    """Notes that a download has grown, so a slow one may take as long as it needs."""
    global _last_progress
    _last_progress = time.monotonic()
