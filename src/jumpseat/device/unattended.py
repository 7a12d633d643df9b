"""Telling whether a guide runs as a service, and keeping the cabin's words out of its log."""

import os
import stat
import sys
import traceback
from pathlib import Path
from types import TracebackType

from jumpseat.device.folder import is_device

_STDOUT = 1


def is_unattended(folder: Path, prints_json: bool) -> bool:
    """Whether the guide's output goes to a log, and not to a person or a program.

    systemd's journal always is a log. For a device, so is all but a terminal, or a pipe for JSON.
    """
    output = os.fstat(_STDOUT)
    if os.environ.get("JOURNAL_STREAM") == f"{output.st_dev}:{output.st_ino}":
        return True
    is_pipe = stat.S_ISFIFO(output.st_mode) or stat.S_ISSOCK(output.st_mode)
    return is_device(folder) and not (os.isatty(_STDOUT) or (prints_json and is_pipe))


def keep_words_out_of_log() -> None:
    """Discards standard output, and reports a crash without its message, which may quote words."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), _STDOUT)
    sys.excepthook = _print_crash


def _print_crash(kind: type[BaseException], _: BaseException, trace: TracebackType | None) -> None:
    print(*traceback.format_tb(trace), kind.__name__, sep="", file=sys.stderr)
