"""Playing speech while it is being made."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

import numpy as np
import soxr

from jumpseat.voice.audio import Samples
from jumpseat.voice.sound import Sound
from jumpseat.voice.synthesis import Voice

_AHEAD = 2.5  # seconds of speech kept ready. More would be wasted if the driver interrupts.


class Speech:
    """A text whose first words are ready to play."""

    def __init__(self, voice: Voice, text: str) -> None:
        self.text, self.rate = text, voice.rate
        self.rest: Iterator[Samples] = voice.speak(text)
        self.opening = list(islice(self.rest, 1))


class Mouth:
    def __init__(self, sound: Sound) -> None:
        self._sound = sound
        self._worker = ThreadPoolExecutor(1)
        self._making: Future[None] | None = None
        self._hushed = threading.Event()
        self._lock = threading.Lock()  # so that nothing is queued after a hush
        self.text = ""  # the latest

    @property
    def busy(self) -> bool:
        if self._making and self._making.done():
            making, self._making = self._making, None
            making.result()  # raises what synthesis raised
        return bool(self._making or self._sound.seconds_to_play)

    def say(self, speech: Speech) -> None:
        self.hush()
        self.text, self._hushed = speech.text, threading.Event()
        stretches = _at_rate(chain(speech.opening, speech.rest), speech.rate, self._sound.rate)
        self._sound.play(next(stretches))
        self._making = self._worker.submit(self._feed, stretches, self._hushed)

    def hush(self) -> None:
        """Stops synthesis and the queued sound together."""
        with self._lock:
            self._hushed.set()
            self._sound.hush()
        self._making = None

    def _feed(self, stretches: Iterator[Samples], hushed: threading.Event) -> None:
        while not hushed.wait(max(self._sound.seconds_to_play - _AHEAD, 0)):
            stretch = next(stretches, None)
            with self._lock:
                if stretch is None or hushed.is_set():
                    return
                self._sound.play(stretch)


def _at_rate(stretches: Iterator[Samples], rate: int, wanted: int) -> Iterator[Samples]:
    resampler = soxr.ResampleStream(rate, wanted, 1)
    yield from map(resampler.resample_chunk, stretches)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)
