"""Playing speech while it is being made."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import soxr

from jumpseat.voice.audio.device import AudioDevice
from jumpseat.voice.audio.recording import Samples
from jumpseat.voice.tts.speech import Speech

_AHEAD = 2.5  # seconds of speech kept ready. More would be wasted if the driver interrupts.


class Playback:
    """Plays one speech at a time, and synthesises it only a little ahead of the speaker."""

    def __init__(self, audio: AudioDevice) -> None:
        self._audio = audio
        self._worker = ThreadPoolExecutor(1)
        self._synthesis: Future[None] | None = None
        self._stopped = threading.Event()
        self._lock = threading.Lock()  # so that nothing is queued after a stop
        self.text = ""  # the latest

    @property
    def busy(self) -> bool:
        if self._synthesis and self._synthesis.done():
            synthesis, self._synthesis = self._synthesis, None
            synthesis.result()  # raises what synthesis raised
        return bool(self._synthesis or self._audio.seconds_to_play)

    def play(self, speech: Speech) -> None:
        self.stop()
        self.text, self._stopped = speech.text, threading.Event()
        stretches = _at_rate(iter(speech), speech.rate, self._audio.rate)
        self._audio.play(next(stretches))
        self._synthesis = self._worker.submit(self._feed, stretches, self._stopped)

    def stop(self) -> None:
        """Stops synthesis and the queued sound together."""
        with self._lock:
            self._stopped.set()
            self._audio.clear()
        self._synthesis = None

    def _feed(self, stretches: Iterator[Samples], stopped: threading.Event) -> None:
        while not stopped.wait(max(self._audio.seconds_to_play - _AHEAD, 0)):
            stretch = next(stretches, None)
            with self._lock:
                if stretch is None or stopped.is_set():
                    return
                self._audio.play(stretch)


def _at_rate(stretches: Iterator[Samples], rate: int, wanted: int) -> Iterator[Samples]:
    resampler = soxr.ResampleStream(rate, wanted, 1)
    yield from map(resampler.resample_chunk, stretches)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)
