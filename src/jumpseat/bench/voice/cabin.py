"""A cabin with no sound card: a private PulseAudio server, with `jumpseat talk` running on it.

Its one sink is both speaker and microphone, so the guide hears itself as loudly as the driver.
"""

import os
import queue
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from jumpseat.errors import JumpseatError
from jumpseat.voice.audio.recording import RATE, Samples

T = TypeVar("T")
PROGRAMS = ("pulseaudio", "pacat")
AUDIBLE = 0.003

_FORMAT = ("--raw", "--format=float32le", f"--rate={RATE}", "--channels=1", "--latency-msec=100")
_PATIENCE = 120  # seconds


def is_possible() -> bool:
    return all(map(shutil.which, PROGRAMS))


def wait_for(condition: Callable[[], T | None], what: str) -> T:
    deadline = time.monotonic() + _PATIENCE
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise JumpseatError(f"Waited {_PATIENCE} s for {what}.")
        time.sleep(0.05)
    return found


class Cabin:
    def __init__(self, folder: Path) -> None:
        self._socket = folder / "socket"
        self.environment = os.environ | {
            "PULSE_SERVER": f"unix:{self._socket}",
            **dict.fromkeys(("PULSE_RUNTIME_PATH", "PULSE_STATE_PATH"), str(folder)),
            "PULSE_COOKIE": str(folder / "cookie"),
        }
        self._recording = folder / "recording"

    @contextmanager
    def powered(self) -> Iterator[None]:
        """Runs the server, and records the cabin."""
        self._socket.unlink(missing_ok=True)
        server = (
            *("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"),
            f"--load=module-null-sink sink_name=cabin rate={RATE} channels=1 norewinds=1",
            f"--load=module-native-protocol-unix auth-anonymous=1 auth-cookie-enabled=0 "
            f"socket={self._socket}",
        )
        with self._running(*server, stderr=subprocess.DEVNULL), self._recording.open("wb") as file:
            wait_for(self._socket.exists, "PulseAudio")
            with self._running("pacat", "--record", *_FORMAT, stdout=file):
                wait_for(self.now, "the recording")
                yield

    def now(self) -> int:
        """The number of samples recorded."""
        return self._recording.stat().st_size // 4

    def sound_since(self, start: int) -> Samples:
        return np.fromfile(self._recording, np.float32, offset=4 * start)

    def play(self, samples: Samples) -> None:
        subprocess.run(
            ["pacat", *_FORMAT], input=samples.tobytes(), env=self.environment, check=True
        )

    def wait_for_quiet(self, seconds: float) -> None:
        start, length = self.now(), int(seconds * RATE)

        def is_quiet() -> bool:
            sound = self.sound_since(start)[-length:]
            return len(sound) == length and np.abs(sound).max() < AUDIBLE

        wait_for(is_quiet, "quiet")

    @contextmanager
    def talking(self, *arguments: object) -> Iterator["Talker"]:
        command = (sys.executable, "-m", "jumpseat", "talk", *map(str, arguments))
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self._running(*command, **pipes) as process:
            yield Talker(process)

    @contextmanager
    def _running(self, *command: str, **streams: Any) -> Iterator[subprocess.Popen[bytes]]:
        with subprocess.Popen(command, env=self.environment, **streams) as process:
            try:
                yield process
            finally:
                process.kill()


class Talker:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process
        self.answers, self._messages = _lines(process.stdout), _lines(process.stderr)

    def answer(self) -> str:
        """The next line of standard output."""
        return _next(self.answers, "an answer")

    def message(self, words: str) -> str:
        """The next line of standard error that holds `words`."""
        seen = ""
        while words not in (line := _next(self._messages, f"{words!r}{seen}")):
            seen = f", after {line!r}"
        return line


def _lines(stream: IO[bytes] | None) -> queue.SimpleQueue[str | None]:
    assert stream
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def read(descriptor: int) -> None:
        with open(descriptor, encoding="utf-8", errors="replace") as file:
            for line in file:
                lines.put(line.rstrip("\n"))
        lines.put(None)

    threading.Thread(target=read, args=[os.dup(stream.fileno())], daemon=True).start()
    return lines


def _next(lines: queue.SimpleQueue[str | None], what: str) -> str:
    try:
        line = lines.get(timeout=_PATIENCE)
    except queue.Empty:
        line = None
    if line is None:
        raise JumpseatError(f"`jumpseat talk` did not give {what}.")
    return line
