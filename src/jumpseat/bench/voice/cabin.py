"""A simulated cabin that needs no sound card: a private PulseAudio server, to run `talk` on.

Its one null sink is both speaker and microphone, so the guide hears itself as loudly as the driver.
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
from jumpseat.voice.audio.recording import SAMPLE_RATE, Samples

T = TypeVar("T")
PROGRAMS = ("pulseaudio", "pacat")
AUDIBLE = 0.003

_FORMAT = (
    "--raw",
    "--format=float32le",
    f"--rate={SAMPLE_RATE}",
    "--channels=1",
    "--latency-msec=100",
)
_TIMEOUT_SECONDS = 120


def is_available() -> bool:
    return all(map(shutil.which, PROGRAMS))


def wait_for(condition: Callable[[], T | None], what: str) -> T:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise JumpseatError(f"Waited {_TIMEOUT_SECONDS} s for {what}.")
        time.sleep(0.05)
    return found


class SimulatedCabin:
    """A PulseAudio null sink that can be played into, and whose sound is recorded to a file."""

    def __init__(self, folder: Path) -> None:
        self._socket = folder / "socket"
        self.environment = os.environ | {
            "PULSE_SERVER": f"unix:{self._socket}",
            **dict.fromkeys(("PULSE_RUNTIME_PATH", "PULSE_STATE_PATH"), str(folder)),
            "PULSE_COOKIE": str(folder / "cookie"),
        }
        self._recording = folder / "recording"

    @contextmanager
    def run_server(self) -> Iterator[None]:
        """Runs the PulseAudio server and the recorder for the duration of the block."""
        self._socket.unlink(missing_ok=True)
        server = (
            *("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"),
            f"--load=module-null-sink sink_name=cabin rate={SAMPLE_RATE} channels=1 norewinds=1",
            f"--load=module-native-protocol-unix auth-anonymous=1 auth-cookie-enabled=0 "
            f"socket={self._socket}",
        )
        with self._spawn(*server, stderr=subprocess.DEVNULL), self._recording.open("wb") as file:
            wait_for(self._socket.exists, "PulseAudio")
            with self._spawn("pacat", "--record", *_FORMAT, stdout=file):
                wait_for(self.count_samples, "the recording")
                yield

    def count_samples(self) -> int:
        """Returns the number of samples recorded so far, which serves as the cabin's clock."""
        return self._recording.stat().st_size // 4

    def read_since(self, start: int) -> Samples:
        return np.fromfile(self._recording, np.float32, offset=4 * start)

    def play(self, samples: Samples) -> None:
        subprocess.run(
            ["pacat", *_FORMAT], input=samples.tobytes(), env=self.environment, check=True
        )

    def wait_for_quiet(self, seconds: float) -> None:
        start, length = self.count_samples(), int(seconds * SAMPLE_RATE)

        def is_quiet() -> bool:
            sound = self.read_since(start)[-length:]
            return len(sound) == length and np.abs(sound).max() < AUDIBLE

        wait_for(is_quiet, "quiet")

    @contextmanager
    def start_talk(self, *arguments: object) -> Iterator["TalkProcess"]:
        command = (sys.executable, "-m", "jumpseat", "talk", *map(str, arguments))
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self._spawn(*command, **pipes) as process:
            yield TalkProcess(process)

    @contextmanager
    def _spawn(self, *command: str, **streams: Any) -> Iterator[subprocess.Popen[bytes]]:
        with subprocess.Popen(command, env=self.environment, **streams) as process:
            try:
                yield process
            finally:
                process.kill()


class TalkProcess:
    """A running `jumpseat talk`, whose output is read line by line with a timeout."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process
        self.answers, self._messages = _queue_lines(process.stdout), _queue_lines(process.stderr)

    def read_answer(self) -> str:
        """The next line of standard output."""
        return _read_line(self.answers, "an answer")

    def wait_for_message(self, words: str) -> str:
        """The next line of standard error that holds `words`."""
        seen = ""
        while words not in (line := _read_line(self._messages, f"{words!r}{seen}")):
            seen = f", after {line!r}"
        return line


def _queue_lines(stream: IO[bytes] | None) -> queue.SimpleQueue[str | None]:
    assert stream
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def read(descriptor: int) -> None:
        with open(descriptor, encoding="utf-8", errors="replace") as file:
            for line in file:
                lines.put(line.rstrip("\n"))
        lines.put(None)

    threading.Thread(target=read, args=[os.dup(stream.fileno())], daemon=True).start()
    return lines


def _read_line(lines: queue.SimpleQueue[str | None], what: str) -> str:
    try:
        line = lines.get(timeout=_TIMEOUT_SECONDS)
    except queue.Empty:
        line = None
    if line is None:
        raise JumpseatError(f"`jumpseat talk` did not give {what}.")
    return line
