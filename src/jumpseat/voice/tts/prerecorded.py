"""Speech that was made when the bundle was built."""

import hashlib
import io
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import soundfile

from jumpseat.voice.audio.recording import Samples
from jumpseat.voice.tts.synthesis import Voice

_COMPRESSION = 0.85  # 32 kbit/s at 22 kHz


def to_recording_key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def record_mp3(voice: Voice, text: str) -> bytes:
    """Returns `text` spoken, as MP3. An Ogg file's serial number would differ between builds."""
    file, samples = io.BytesIO(), np.concatenate([np.zeros(1, np.float32), *voice.speak(text)])
    soundfile.write(
        file,
        samples,
        voice.rate,
        format="MP3",
        bitrate_mode="CONSTANT",
        compression_level=_COMPRESSION,
    )
    return file.getvalue()


class PrerecordedVoice:
    """A voice that plays a text's recording if there is one, and synthesises any other text."""

    def __init__(self, voice: Voice, recordings: Mapping[str, Path]) -> None:
        self.rate, self._voice, self._recordings = voice.rate, voice, recordings

    def speak(self, text: str) -> Iterator[Samples]:
        if path := self._recordings.get(to_recording_key(text)):
            yield soundfile.read(path, dtype="float32")[0]
        else:
            yield from self._voice.speak(text)
