"""Measures `jumpseat talk` from outside, by the cabin's recording and the system's counters."""

import json
import os
import signal
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jumpseat.bench.voice.cabin import AUDIBLE, SimulatedCabin, TalkProcess, wait_for
from jumpseat.memory import PEAK, read_memory_mb
from jumpseat.progress import Progress
from jumpseat.voice.audio.recording import SAMPLE_RATE, Samples

_IDLE_SECONDS = 10


@dataclass(frozen=True)
class LiveMeasurements:
    """The start-up time, resource use and answer delays of one `talk` process."""

    ready_seconds: float
    idle_cpu: float  # of one core, over steady noise
    peak_mb: float
    hands_free_ms: list[float]  # of each question that got an answer from the manual


def measure_live(
    bundle: Path, threads: int, questions: Sequence[Samples], progress: Progress
) -> LiveMeasurements:
    with (
        tempfile.TemporaryDirectory() as folder,
        (cabin := SimulatedCabin(Path(folder))).run_server(),
    ):
        start = time.perf_counter()
        with cabin.start_talk(bundle, "--json", "--threads", threads) as talk:
            talk.wait_for_message("Listening")
            ready, waits = time.perf_counter() - start, []
            idle = _measure_idle_cpu(cabin, talk.process.pid)
            for done, question in enumerate(questions, 1):
                waits += _time_answer(cabin, talk, question)
                progress(done, len(questions))
            return LiveMeasurements(
                round(ready, 2), round(idle, 3), read_memory_mb(PEAK, talk.process.pid), waits
            )


def _measure_idle_cpu(cabin: SimulatedCabin, process: int) -> float:
    def read_cpu_seconds() -> float:
        fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    noise = np.random.default_rng(0).normal(0, 0.02, _IDLE_SECONDS * SAMPLE_RATE).astype(np.float32)
    cabin.play(noise[:SAMPLE_RATE])  # while the guide catches up with what it heard as it started
    start, before = time.perf_counter(), read_cpu_seconds()
    cabin.play(noise)
    return (read_cpu_seconds() - before) / (time.perf_counter() - start)


def _time_answer(cabin: SimulatedCabin, talk: TalkProcess, question: Samples) -> list[float]:
    """Times the gap from the question's last audible sample to the answer's first.

    Returns a list of that one time in milliseconds, or an empty list if the guide declined.
    """
    audible = np.flatnonzero(np.abs(question) > AUDIBLE)
    cabin.wait_for_quiet(0.8)
    start = cabin.count_samples()
    cabin.play(question[audible[0] : audible[-1] + 1])
    declined = json.loads(talk.read_answer())["declined"]

    def find_gap() -> int:
        heard = np.flatnonzero(np.abs(cabin.read_since(start)) > AUDIBLE)
        end = heard[0] + audible[-1] - audible[0]
        answer = heard[heard > end + SAMPLE_RATE // 10]
        return int(answer[0] - end) if answer.size else 0

    samples = wait_for(find_gap, "the answer's sound")
    talk.process.send_signal(signal.SIGUSR1)  # push-to-talk, which cuts the answer short
    return [] if declined else [round(1000 * samples / SAMPLE_RATE)]
