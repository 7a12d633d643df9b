"""Writing speech to a WAV file. It is buffered on disk, since a long run makes hours of it."""

import tempfile
import wave
from pathlib import Path

import numpy as np
import soxr

from jumpseat.errors import JumpseatError
from jumpseat.files import write_atomically
from jumpseat.voice.audio.recording import Samples
from jumpseat.voice.tts.speech import SpeechStream

_SECONDS_BETWEEN_ANSWERS = 0.6
_BLOCK = 1 << 20


class WavWriter:
    """Collects speech for one WAV file, at the rate of the first voice that it is given."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  (has no name, and ends with the writer)
        self._rate = 0  # that of the first voice

    def add(self, samples: Samples, rate: int) -> None:
        self._rate = self._rate or rate
        if rate != self._rate:
            samples = soxr.resample(samples, rate, self._rate)
        self._file.write((np.clip(samples, -1, 1) * 32767).round().astype("<i2").tobytes())

    def append(self, speech: SpeechStream) -> None:
        """Adds a whole speech, after a pause if it is not the first."""
        if self._file.tell():
            self.add(np.zeros(int(_SECONDS_BETWEEN_ANSWERS * speech.rate), np.float32), speech.rate)
        for chunk in speech:
            self.add(chunk, speech.rate)

    def save(self, path: Path, rate: int) -> None:
        """Moves what it holds into a 16-bit WAV file. `rate` is for an empty one."""
        self._file.seek(0)
        try:
            with write_atomically(path) as partial, wave.open(str(partial), "wb") as file:
                file.setparams((1, 2, self._rate or rate, 0, "NONE", ""))
                while block := self._file.read(_BLOCK):
                    file.writeframesraw(block)
        except OSError as error:
            raise JumpseatError(
                f"Cannot write {path}: {error.strerror}. Name another place for the audio."
            ) from error
        self._file.seek(0)
        self._file.truncate()


def save_speech(speech: SpeechStream, path: Path) -> None:
    """Writes one speech as a WAV file."""
    writer = WavWriter()
    writer.append(speech)
    writer.save(path, speech.rate)
