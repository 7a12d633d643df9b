"""Starting the application that a release carries.

The installed `jumpseat` command is the launcher. It lives outside the slots, so no update changes
it, and it can always go back to the previous application. It also takes over from a release's
updater that crashes, hangs or keeps failing, so the fleet can always replace that release.
"""

import os
import resource
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from jumpseat.device import watchdog
from jumpseat.device.folder import Device, is_device
from jumpseat.device.state import Slot
from jumpseat.protocol.jobs import to_status_detail

_START_SECONDS = 120
_WATCHDOG_SECONDS = 60
_FAILED_PASSES_FILE = "failed-passes"  # one byte for each in a row, by a release's updater
_MAX_FAILED_PASSES = 3
# A Python -X option that holds a release's digest, a space, and why it did not start.
_FAILURE_OPTION = "jumpseat_failure"

# This -X option names the application's folder, which the new process locks so that the updater
# keeps it. The path finder goes first, or an editable installation would shadow the application.
_APPLICATION_OPTION = "jumpseat_application"
_BOOTSTRAP_SCRIPT = f"""import fcntl, importlib.machinery, os, runpy, signal, sys
signal.setitimer(signal.ITIMER_REAL, float(sys._xoptions.get("{watchdog.OPTION}", 0)))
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
# The statuses are EX_SOFTWARE, and death by SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV or SIGALRM.
_SUPERVISOR_SCRIPT = """trap 'kill $!; wait $!; exit 143' HUP INT TERM
{carried} &
wait $!
status=$?
case $status in
    0) rm -f {failures}; exit 0 ;;
    70|132|134|135|136|139) fault=crashed ;;
    142) fault=hung ;;
    *) {is_last_try} || {{ printf . 2>/dev/null >>{failures}; exit $status; }}
       fault="keeps failing" ;;
esac
echo "The release's updater $fault, so the installed one takes over." >&2
exec {installed}"""


def build_command(application: Path | None, module: str, *arguments: str) -> list[str]:
    """Returns a command that runs `module` in `application`, or for None in the installed one."""
    option = f"{_APPLICATION_OPTION}={application or ''}"
    return [sys.executable, "-P", "-X", option, "-c", _BOOTSTRAP_SCRIPT, module, *arguments]


def has_taken_over() -> bool:
    """Whether this is the installed updater, in place of a release's."""
    return sys._xoptions.get(_APPLICATION_OPTION) == ""


def is_running(application: Path | None) -> bool:
    return bool(sys._xoptions.get(_APPLICATION_OPTION, "") == str(application or ""))


def enter(path: Path) -> None:
    """If `path` is a device whose release carries another application than the one that runs,
    starts the same command again in that one, and does not return."""
    if not is_device(path) or _FAILURE_OPTION in sys._xoptions:
        return
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold the cabin's sound
    if not is_running(application := _find_working_application(Device(path))):
        _exec(_build_restart_command(application))


def enter_supervised(path: Path) -> None:
    """As `enter`, but the installed application repeats the command if that one crashes, hangs or
    keeps failing."""
    if not is_device(path) or _APPLICATION_OPTION in sys._xoptions:
        return
    device = Device(path)
    device.check_owner()
    if application := _find_working_application(device):
        failures, timer = path / _FAILED_PASSES_FILE, f"{watchdog.OPTION}={_WATCHDOG_SECONDS}"
        is_last_try = failures.exists() and failures.stat().st_size + 1 >= _MAX_FAILED_PASSES
        script = _SUPERVISOR_SCRIPT.format(
            carried=shlex.join(_build_restart_command(application, "-X", timer)),
            installed=shlex.join(_build_restart_command(None)),
            failures=shlex.quote(str(failures.absolute())),
            is_last_try="true" if is_last_try else "false",
        )
        _exec(["/bin/sh", "-c", script])


def restart_in_previous(application: Path | None, failed: Slot, reason: str) -> NoReturn:
    """Starts the same command in the previous release's application, and passes the failure on.

    That process reads it with `take_failure`. Nothing is stored here, since the failed release is
    at fault only if the previous one does start.
    """
    failure = f"{_FAILURE_OPTION}={failed.digest} {to_status_detail(reason)}"
    _exec(_build_restart_command(application, "-X", failure))


def take_failure(slot: Slot) -> str | None:
    """Returns, once, why `slot` did not start in the process that this one replaced."""
    digest, _, reason = str(sys._xoptions.pop(_FAILURE_OPTION, "")).partition(" ")
    return reason if digest == slot.digest else None


def _build_restart_command(application: Path | None, *options: str) -> list[str]:
    python, *rest = build_command(application, "jumpseat", *sys.argv[1:])
    return [python, *options, *rest]


def _exec(argv: list[str]) -> NoReturn:
    sys.stdout.flush()
    os.execv(argv[0], argv)


def _find_working_application(device: Device) -> Path | None:
    """The active release's application, after rolling back any that does not start."""
    device.mend_state()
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
