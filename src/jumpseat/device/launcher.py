"""Handing over to the application that a release carries.

The installed `jumpseat` command is the launcher. It lives outside the slots, so no update changes
it, and it can always go back to the previous application.
"""

import os
import subprocess
import sys
from pathlib import Path

from jumpseat.device.folder import Device, is_device

# The option tells the new process which application it is. It locks that one's folder against the
# updater. The path finder goes first, or an editable installation would shadow the application.
_OPTION = "jumpseat_application"
_START = f"""import fcntl, importlib.machinery, os, runpy, sys
if folder := sys._xoptions["{_OPTION}"]:
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
    sys.path.insert(0, folder)
    sys.meta_path.insert(0, importlib.machinery.PathFinder)
runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)"""


def command(application: Path | None, module: str, *arguments: str) -> list[str]:
    option = f"{_OPTION}={application or ''}"
    return [sys.executable, "-P", "-X", option, "-c", _START, module, *arguments]


def is_running(application: Path | None) -> bool:
    return bool(sys._xoptions.get(_OPTION, "") == str(application or ""))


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
            sys.stdout.flush()
            os.execv(sys.executable, command(application, "jumpseat", *sys.argv[1:]))


def _fault(application: Path) -> str | None:
    done = subprocess.run(
        command(application, "jumpseat", "--help"), capture_output=True, stdin=subprocess.DEVNULL
    )
    return last_words(done) if done.returncode else None


def last_words(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = done.stderr.decode(errors="replace").strip().splitlines()
    return lines[-1][:500] if lines else f"it ended with status {done.returncode}"
