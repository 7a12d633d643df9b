"""Handing over to the application that a release carries.

The installed `jumpseat` command is the launcher. It lives outside the slots, so no update changes
it, and it can always go back to the previous application.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from jumpseat.device.folder import Device, is_device
from jumpseat.device.state import Slot
from jumpseat.protocol.jobs import detail

_START_SECONDS = 120
_FAILURE = "jumpseat_failure"  # an option: a release's digest, a space, and why it did not start

# The option tells the new process which application it is. It locks that one's folder against the
# updater. The path finder goes first, or an editable installation would shadow the application.
_OPTION = "jumpseat_application"
_START = f"""import fcntl, importlib.machinery, os, runpy, sys
if folder := sys._xoptions["{_OPTION}"]:
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
    sys.path.insert(0, folder)
    sys.meta_path.insert(0, importlib.machinery.PathFinder)
try:
    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
except Exception:
    sys.excepthook(*sys.exc_info())
    sys.exit(os.EX_SOFTWARE)"""

# A shell waits for the child, since a second Python would count against the updater's memory.
# The statuses are EX_SOFTWARE, and death by SIGILL, SIGABRT, SIGBUS, SIGFPE or SIGSEGV.
_WATCH = """trap 'kill $!; wait $!; exit 143' HUP INT TERM
{carried} &
wait $!
status=$?
case $status in 70|132|134|135|136|139)
    echo "The release's updater crashed, so the installed one takes over." >&2
    exec {installed}
esac
exit $status"""


def command(application: Path | None, module: str, *arguments: str) -> list[str]:
    option = f"{_OPTION}={application or ''}"
    return [sys.executable, "-P", "-X", option, "-c", _START, module, *arguments]


def is_running(application: Path | None) -> bool:
    return bool(sys._xoptions.get(_OPTION, "") == str(application or ""))


def enter(path: Path) -> None:
    """If `path` is a device whose release carries another application than the one that runs,
    starts the same command again in that one, and does not return."""
    if not is_device(path) or _FAILURE in sys._xoptions:
        return
    if not is_running(application := _sound_application(Device(path))):
        _become(_again(application))


def enter_watched(path: Path) -> None:
    """As `enter`, but if that application crashes, the installed one repeats the command."""
    if not is_device(path) or _OPTION in sys._xoptions:
        return
    if application := _sound_application(Device(path)):
        carried, installed = shlex.join(_again(application)), shlex.join(_again(None))
        _become(["/bin/sh", "-c", _WATCH.format(carried=carried, installed=installed)])


def retreat(application: Path | None, failed: Slot, reason: str) -> NoReturn:
    """Starts the same command in the previous release's application, which `take_failure` tells.
    Nothing is stored, since the release is at fault only if the previous one does start."""
    python, *rest = _again(application)
    _become([python, "-X", f"{_FAILURE}={failed.digest} {detail(reason)}", *rest])


def take_failure(slot: Slot) -> str | None:
    digest, _, reason = str(sys._xoptions.pop(_FAILURE, "")).partition(" ")
    return reason if digest == slot.digest else None


def _again(application: Path | None) -> list[str]:
    return command(application, "jumpseat", *sys.argv[1:])


def _become(words: list[str]) -> NoReturn:
    sys.stdout.flush()
    os.execv(words[0], words)


def _sound_application(device: Device) -> Path | None:
    """The active release's application, after rolling back any that does not start."""
    while slot := device.state().active:
        application = device.application(slot)
        if not application or is_running(application) or not (reason := _fault(application)):
            return application
        device.roll_back(slot, reason)
        if device.state().active == slot:
            break  # there is no earlier release, so the installed application has a try
    return None


def _fault(application: Path) -> str | None:
    words = command(application, "jumpseat", "--help")
    try:
        done = subprocess.run(
            words, capture_output=True, stdin=subprocess.DEVNULL, timeout=_START_SECONDS
        )
    except subprocess.TimeoutExpired:
        return f"its application did not start in {_START_SECONDS} s"
    return last_words(done) if done.returncode else None


def last_words(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = done.stderr.decode(errors="replace").strip().splitlines()
    return lines[-1][:500] if lines else f"it ended with status {done.returncode}"
