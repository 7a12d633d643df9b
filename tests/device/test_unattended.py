"""Where a guide's words may be printed."""

import os
import pty
import socket
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow
SCRIPT = """import pathlib, sys
from jumpseat.device import unattended
if unattended.is_unattended(pathlib.Path(sys.argv[1]), sys.argv[2] == "json"):
    unattended.keep_words_out_of_log()
heard = "my " + "secret"
print(heard, flush=True)
raise KeyError(heard)"""


@pytest.mark.parametrize(
    ("kind", "form", "output", "is_shown"),
    [
        ("device", "text", "terminal", True),
        ("device", "json", "pipe", True),
        ("bundle", "text", "file", True),
        ("device", "text", "pipe", False),
        ("device", "json", "file", False),
        ("device", "json", "journal", False),
        ("bundle", "text", "journal", False),
    ],
)
def test_words_reach_a_person_or_a_program_but_no_log(tmp_path, kind, form, output, is_shown):
    if kind == "device":
        (tmp_path / "device.json").touch()
    reader, writer = {
        "terminal": pty.openpty,
        "pipe": os.pipe,
        "journal": lambda: [end.detach() for end in socket.socketpair()],
        "file": lambda: [os.open(tmp_path / "log", os.O_CREAT | os.O_RDWR) for _ in "rw"],
    }[output]()
    stream = os.fstat(writer if output == "journal" else 0)
    environment = os.environ | {"JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}"}
    arguments = [sys.executable, "-c", SCRIPT, tmp_path, form]
    subprocess.run(arguments, stdout=writer, stderr=writer, env=environment)
    printed = os.read(reader, 10_000)
    os.close(reader)
    os.close(writer)
    assert (b"KeyError" in printed, b"my secret" in printed) == (True, is_shown)
