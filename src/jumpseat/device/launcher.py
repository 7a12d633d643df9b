"""Starting the application that a release carries.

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
from jumpseat.protocol.jobs import to_status_detail

_START_SECONDS = 120
# A Python -X option that holds a release's digest, a space, and why it did not start.
_FAILURE_OPTION = "jumpseat_failure"

# This -X option names the application's folder, which the new process locks so that the updater
# keeps it. The path finder goes first, or an editable installation would shadow the application.
_APPLICATION_OPTION = "jumpseat_application"
_BOOTSTRAP_SCRIPT = f"""import fcntl, importlib.machinery, os, runpy, sys
if folder := sys._xoptions["{_APPLICATION_OPTION}"]:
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
_SUPERVISOR_SCRIPT = """trap 'kill $!; wait $!; exit 143' HUP INT TERM
{carried} &
wait $!
status=$?
case $status in 70|132|134|135|136|139)
    echo "The release's updater crashed, so the installed one takes over." >&2
    exec {installed}
esac
exit $status"""


def build_command(application: Path | None, module: str, *arguments: str) -> list[str]:
    """Returns a command that runs `module` in `application`, or for None in the installed one."""
    option = f"{_APPLICATION_OPTION}={application or ''}"
    return [sys.executable, "-P", "-X", option, "-c", _BOOTSTRAP_SCRIPT, module, *arguments]


def is_running(application: Path | None) -> bool:
    return bool(sys._xoptions.get(_APPLICATION_OPTION, "") == str(application or ""))


def enter(path: Path) -> None:
    """If `path` is a device whose release carries another application than the one that runs,
    starts the same command again in that one, and does not return."""
    if not is_device(path) or _FAILURE_OPTION in sys._xoptions:
        return
    if not is_running(application := _find_working_application(Device(path))):
        _exec(_build_restart_command(application))


def enter_supervised(path: Path) -> None:
    """As `enter`, but if that application crashes, the installed one repeats the command."""
    if not is_device(path) or _APPLICATION_OPTION in sys._xoptions:
        return
    if application := _find_working_application(Device(path)):
        carried = shlex.join(_build_restart_command(application))
        installed = shlex.join(_build_restart_command(None))
        _exec(["/bin/sh", "-c", _SUPERVISOR_SCRIPT.format(carried=carried, installed=installed)])


def restart_in_previous(application: Path | None, failed: Slot, reason: str) -> NoReturn:
    """Starts the same command in the previous release's application, and passes the failure on.

    That process reads it with `take_failure`. Nothing is stored here, since the failed release is
    at fault only if the previous one does start.
    """
    python, *rest = _build_restart_command(application)
    _exec([python, "-X", f"{_FAILURE_OPTION}={failed.digest} {to_status_detail(reason)}", *rest])


def take_failure(slot: Slot) -> str | None:
    """Returns, once, why `slot` did not start in the process that this one replaced."""
    digest, _, reason = str(sys._xoptions.pop(_FAILURE_OPTION, "")).partition(" ")
    return reason if digest == slot.digest else None


def _build_restart_command(application: Path | None) -> list[str]:
    return build_command(application, "jumpseat", *sys.argv[1:])


def _exec(argv: list[str]) -> NoReturn:
    sys.stdout.flush()
    os.execv(argv[0], argv)


def _find_working_application(device: Device) -> Path | None:
    """The active release's application, after rolling back any that does not start."""
    while slot := device.state().active:
        application = device.application(slot)
        if (
            not application
            or is_running(application)
            or not (reason := _probe_application(application))
        ):
            return application
        device.roll_back(slot, reason)
        if device.state().active == slot:
            break  # there is no earlier release, so the installed application has a try
    return None


def _probe_application(application: Path) -> str | None:
    """Starts the application for a test. Returns why it failed, or None."""
    argv = build_command(application, "jumpseat", "--help")
    try:
        done = subprocess.run(
            argv, capture_output=True, stdin=subprocess.DEVNULL, timeout=_START_SECONDS
        )
    except subprocess.TimeoutExpired:
        return f"its application did not start in {_START_SECONDS} s"
    return describe_failure(done) if done.returncode else None


def describe_failure(done: subprocess.CompletedProcess[bytes]) -> str:
    """Returns the last line of a failed process's standard error, or else its exit status."""
    lines = done.stderr.decode(errors="replace").strip().splitlines()
    return lines[-1][:500] if lines else f"it ended with status {done.returncode}"
