"""Playing speech while it is being synthesised."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import soxr

from jumpseat.voice.audio.device import AudioDevice
from jumpseat.voice.audio.recording import Samples
from jumpseat.voice.tts.speech import SpeechStream

_LOOKAHEAD = 2.5  # seconds of speech kept ready. More would be wasted if the driver interrupts.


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

    def play(self, speech: SpeechStream) -> None:
        self.stop()
        self.text, self._stopped = speech.text, threading.Event()
        chunks = _resample(iter(speech), speech.rate, self._audio.rate)
        self._audio.play(next(chunks))
        self._synthesis = self._worker.submit(self._feed, chunks, self._stopped)

    def stop(self) -> None:
        """Stops synthesis and the queued sound together."""
        with self._lock:
            self._stopped.set()
            self._audio.clear()
        self._synthesis = None

    def _feed(self, chunks: Iterator[Samples], stopped: threading.Event) -> None:
        while not stopped.wait(max(self._audio.seconds_to_play - _LOOKAHEAD, 0)):
            chunk = next(chunks, None)
            with self._lock:
                if chunk is None or stopped.is_set():
                    return
                self._audio.play(chunk)


def _resample(chunks: Iterator[Samples], rate: int, wanted: int) -> Iterator[Samples]:
    resampler = soxr.ResampleStream(rate, wanted, 1)
    yield from map(resampler.resample_chunk, chunks)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)
