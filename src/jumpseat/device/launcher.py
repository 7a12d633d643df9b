"""Handing over to the application that a release carries.

The installed `jumpseat` command is the launcher. It lives outside the slots, so no update changes
it, and it can always go back to the previous application.
"""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

from jumpseat.device.folder import Device, is_device

_HELD = "JUMPSEAT_APPLICATION"  # the descriptor that locks the running application's folder

# The path finder goes first, or an editable installation would shadow the application.
_START = """import importlib.machinery, runpy, sys
folder, module = sys.argv.pop(1), sys.argv.pop(1)
if folder:
    sys.path.insert(0, folder)
    sys.meta_path.insert(0, importlib.machinery.PathFinder)
runpy.run_module(module, run_name="__main__", alter_sys=True)"""


def command(application: Path | None, module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-c", _START, str(application or ""), module, *arguments]


def is_running(application: Path | None) -> bool:
    if _HELD not in os.environ:
        return application is None
    return application is not None and Path(__file__).is_relative_to(application)


def enter(path: Path) -> None:
    """If `path` is a device whose release carries another application than the one that runs,
    starts the same command again in that one, and does not return."""
    if not is_device(path):
        return
    device = Device(path)
    while (slot := device.state().active) and not is_running(device.application(slot)):
        application = device.application(slot)
        if application and (reason := _fault(application)):
            device.roll_back(slot, reason)
            if device.state().active == slot:
                return  # there is no earlier release, so the installed application has a try
        else:
            _become(application)


def _fault(application: Path) -> str | None:
    if not application.is_dir():
        return "its application is missing"
    done = subprocess.run(
        command(application, "jumpseat", "--help"), capture_output=True, stdin=subprocess.DEVNULL
    )
    return last_words(done) if done.returncode else None


def last_words(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = done.stderr.decode(errors="replace").strip().splitlines()
    return lines[-1][:500] if lines else f"it ended with status {done.returncode}"


def _become(application: Path | None) -> None:
    if held := os.environ.pop(_HELD, None):
        os.set_inheritable(int(held), False)
    if application:
        descriptor = os.open(application, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        os.set_inheritable(descriptor, True)
        os.environ[_HELD] = str(descriptor)
    sys.stdout.flush()
    os.execv(sys.executable, command(application, "jumpseat", *sys.argv[1:]))
