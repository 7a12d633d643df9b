"""Converts between float samples and the raw PCM of Wyoming's audio chunks."""

from collections.abc import Iterator

import numpy as np
import soxr
from wyoming.audio import AudioChunk, AudioChunkConverter

from jumpseat.errors import JumpseatError
from jumpseat.voice.audio.recording import MAX_SECONDS, SAMPLE_RATE, Samples

_CHUNK = 1024  # samples; satellites have little memory
_FULL_SCALE = 32767
SILENCE = bytes(2 * _CHUNK)


def to_pcm_chunks(samples: Samples) -> Iterator[bytes]:
    integers = np.rint(np.clip(samples, -1, 1) * _FULL_SCALE).astype("<i2")
    return (integers[at : at + _CHUNK].tobytes() for at in range(0, len(integers), _CHUNK))


class RecordingBuffer:
    """Collects a client's audio chunks into one recording.

    It stores mono at RATE, so that its memory does not depend on the client's format.
    """

    def __init__(self) -> None:
        self._audio, self._rate, self._length = bytearray(), 0, 0
        self._resampler = soxr.ResampleStream(SAMPLE_RATE, SAMPLE_RATE, 1)

    def add(self, chunk: AudioChunk) -> None:
        supported = chunk.width in (1, 2, 3, 4) and chunk.channels in (1, 2)
        if not supported or not 4_000 <= chunk.rate <= 192_000:
            raise JumpseatError("Send audio of 4 to 192 kHz, 1 to 4 bytes and 1 or 2 channels.")
        if not self._rate:
            self._rate, self._resampler = (
                chunk.rate,
                soxr.ResampleStream(chunk.rate, SAMPLE_RATE, 1),
            )
        if chunk.rate != self._rate:
            raise JumpseatError("Keep to one rate within a recording.")
        length, rest = divmod(len(chunk.audio), chunk.width * chunk.channels)
        if rest:
            raise JumpseatError("An audio chunk ends in the middle of a sample.")
        self._length += length
        if self._length > MAX_SECONDS * chunk.rate:
            raise JumpseatError(f"A recording lasts {MAX_SECONDS} s at most.")
        # The converter would add two channels, which clips a loud voice.
        integers = np.frombuffer(AudioChunkConverter(width=2).convert(chunk).audio, "<i2")
        mono = integers.reshape(-1, chunk.channels).mean(axis=1, dtype=np.float32) / _FULL_SCALE
        self._audio += self._resampler.resample_chunk(mono).tobytes()

    def finish(self) -> Samples:
        self._audio += self._resampler.resample_chunk(np.empty(0, np.float32), last=True).tobytes()
        return np.frombuffer(self._audio, np.float32)
