"""Measuring elapsed time on a device whose clock may read 1970 or jump."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

from jumpseat.device.state import DeviceState


@dataclass(frozen=True)
class Instant:
    """A moment, as the uptime within one boot and, if it is known, as the wall-clock time."""

    boot: str | None
    uptime_ms: int
    time_ms: int | None  # since 1970, if the clock was known

    def ms_since(self, earlier: "Instant") -> int | None:
        """Returns the time elapsed, or None. Across a reboot, both ends need a known clock."""
        if self.boot and self.boot == earlier.boot:
            return self.uptime_ms - earlier.uptime_ms
        if self.time_ms and earlier.time_ms and self.time_ms >= earlier.time_ms:
            return self.time_ms - earlier.time_ms
        return None


def read_clock(state: DeviceState) -> Instant:
    now = time.time()
    time_ms = int(1000 * now) if state.knows_time(now) else None
    if sys.platform != "linux":
        return Instant(None, 0, time_ms)
    uptime = time.clock_gettime(time.CLOCK_BOOTTIME)  # which goes on while suspended
    return Instant(Path("/proc/sys/kernel/random/boot_id").read_text(), int(1000 * uptime), time_ms)
