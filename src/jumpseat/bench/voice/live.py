"""`jumpseat talk` from the outside: by the sound in the cabin, and the system's counters."""

import json
import os
import signal
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jumpseat.bench.voice.cabin import AUDIBLE, Cabin, Talker, wait_for
from jumpseat.memory import PEAK, memory_mb
from jumpseat.progress import Progress
from jumpseat.voice.audio.recording import RATE, Samples

_IDLE_SECONDS = 10


@dataclass(frozen=True)
class Live:
    ready_seconds: float
    idle_cpu: float  # of one core, over steady noise
    peak_mb: float
    hands_free_ms: list[float]  # of each question that got an answer from the manual


def measure_live(
    bundle: Path, threads: int, questions: Sequence[Samples], progress: Progress
) -> Live:
    with tempfile.TemporaryDirectory() as folder, (cabin := Cabin(Path(folder))).powered():
        start = time.perf_counter()
        with cabin.talking(bundle, "--json", "--threads", threads) as talker:
            talker.message("Listening")
            ready, waits = time.perf_counter() - start, []
            idle = _idle_cpu(cabin, talker.process.pid)
            for done, question in enumerate(questions, 1):
                waits += _wait_for_answer(cabin, talker, question)
                progress(done, len(questions))
            return Live(round(ready, 2), round(idle, 3), memory_mb(PEAK, talker.process.pid), waits)


def _idle_cpu(cabin: Cabin, process: int) -> float:
    def used() -> float:
        fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    noise = np.random.default_rng(0).normal(0, 0.02, _IDLE_SECONDS * RATE).astype(np.float32)
    cabin.play(noise[:RATE])  # while the guide catches up with what it heard as it started
    start, before = time.perf_counter(), used()
    cabin.play(noise)
    return (used() - before) / (time.perf_counter() - start)


def _wait_for_answer(cabin: Cabin, talker: Talker, question: Samples) -> list[float]:
    """From the question's last audible sample to the answer's first, in the cabin's recording."""
    audible = np.flatnonzero(np.abs(question) > AUDIBLE)
    cabin.wait_for_quiet(0.8)
    start = cabin.now()
    cabin.play(question[audible[0] : audible[-1] + 1])
    declined = json.loads(talker.answer())["declined"]

    def gap() -> int:
        heard = np.flatnonzero(np.abs(cabin.sound_since(start)) > AUDIBLE)
        end = heard[0] + audible[-1] - audible[0]
        answer = heard[heard > end + RATE // 10]
        return int(answer[0] - end) if answer.size else 0

    samples = wait_for(gap, "the answer's sound")
    talker.process.send_signal(signal.SIGUSR1)  # the button cuts the answer short
    return [] if declined else [round(1000 * samples / RATE)]
