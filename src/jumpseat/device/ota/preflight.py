"""The checks before a staged release becomes active: the maker's hook, and the health check."""

import json
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path

from jumpseat.device import launcher, watchdog
from jumpseat.device.folder import Device
from jumpseat.errors import JumpseatError
from jumpseat.protocol.stored import Json

HOOK = "may-update"
_HOOK_SECONDS = 60
_CHECK_SECONDS = 600

# Takes a bundle, its application and the checks. Returns what is wrong, if anything is.
HealthCheck = Callable[[Path, Path | None, list[Json]], str | None]


class HealthCheckInterrupted(JumpseatError):
    """The health check was killed or timed out, so it proved nothing."""


def run_hook(device: Device, version: str) -> str | None:
    """Returns why the vehicle may not update now, or None. A hook that cannot answer means no."""
    hook = device.folder / HOOK
    if not (hook.exists() or hook.is_symlink()):
        return None
    watchdog.allow_seconds(_HOOK_SECONDS)
    try:
        done = subprocess.run(
            [hook, version], capture_output=True, stdin=subprocess.DEVNULL, timeout=_HOOK_SECONDS
        )
    except OSError as error:
        return f"{hook} cannot be run: {error.strerror}"
    except subprocess.TimeoutExpired:
        return f"{hook} gave no answer in {_HOOK_SECONDS} s"
    if done.returncode == 0:
        return None
    return done.stdout.decode(errors="replace").strip()[:200] or f"{HOOK} said no"


def run_health_check(bundle: Path, application: Path | None, checks: list[Json]) -> str | None:
    """Runs the release's health check, and returns what is wrong, or None.

    It has a process of its own, which keeps the engine and its crashes out of the updater.
    """
    command = launcher.build_command(application, "jumpseat.device.health", str(bundle))
    watchdog.allow_seconds(_CHECK_SECONDS)
    try:
        done = subprocess.run(
            command, input=json.dumps(checks).encode(), capture_output=True, timeout=_CHECK_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise HealthCheckInterrupted(
            f"The health check did not end in {_CHECK_SECONDS} s."
        ) from error
    if -done.returncode in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        raise HealthCheckInterrupted(
            "The health check was killed. The device may be short of memory."
        )
    return launcher.describe_failure(done) if done.returncode else None
