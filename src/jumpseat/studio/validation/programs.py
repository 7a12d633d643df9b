"""Runs the system programs that validation needs, and reports their failures."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from jumpseat.errors import JumpseatError

_PACKAGES = {
    "qemu-aarch64": "qemu-user",
    "mmdebstrap": "mmdebstrap",
    "aarch64-linux-gnu-g++": "g++-aarch64-linux-gnu",
}
_LINES_SHOWN = 12


class ProgramError(JumpseatError):
    """A program exited with an error, or was killed by a signal."""

    pass


def require_programs(names: Sequence[str]) -> None:
    if missing := [name for name in names if not shutil.which(name)]:
        raise JumpseatError(
            f"An emulated device needs {' and '.join(missing)}. On Debian, run: "
            f"apt-get install {' '.join(_PACKAGES[name] for name in missing)}"
        )


def run_program(
    task: str,
    command: Sequence[str | Path],
    environment: Mapping[str, str] | None = None,
    text: str = "",
) -> str:
    """Runs a command with `text` as its input, and returns its output.

    `task` completes the error message "Could not ...".
    """
    done = subprocess.run(
        command,
        input=text,
        capture_output=True,
        text=True,
        errors="replace",
        env=os.environ | dict(environment or {}),
    )
    if done.returncode:
        ending = f"signal {-done.returncode}" if done.returncode < 0 else f"code {done.returncode}"
        lines = (done.stderr.strip() or done.stdout.strip()).splitlines()[-_LINES_SHOWN:]
        raise ProgramError(
            "\n  ".join([f"Could not {task}: {Path(command[0]).name} ended with {ending}.", *lines])
        )
    return done.stdout
