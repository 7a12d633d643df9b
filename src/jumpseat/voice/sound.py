"""The microphone and the speaker, as one PortAudio stream, so that their samples stay in step."""

import ctypes
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import soxr

from jumpseat.errors import JumpseatError
from jumpseat.voice.audio import RATE, Samples
from jumpseat.voice.detection import CHUNK

_RATES = (22_050, 48_000, 44_100, 16_000)  # the first is that of most voices
_BUFFER = 0.064  # seconds, each way
_MOST_BLOCKS = 300  # ten seconds that nobody has read
_SILENT_FOR = 2.0  # seconds without a block, after which the device is taken to be gone
_PULSE_SETTINGS = {"input": "PULSE_SOURCE", "output": "PULSE_SINK"}


class DeviceLostError(JumpseatError):
    pass


def device_list() -> str:
    return str(_portaudio().query_devices())


class Sound:
    """`read` belongs to one thread. Any thread may play."""

    def __init__(self, microphone: str | None, speaker: str | None) -> None:
        self._names = {"input": microphone, "output": speaker}
        self._blocks: queue.SimpleQueue[Samples | None] = queue.SimpleQueue()
        self._waiting: deque[Samples] = deque()
        self._lock = threading.Lock()
        self._stream: Any = None
        self.open()

    def open(self) -> None:
        portaudio = _portaudio()
        devices = [_device(portaudio, kind, name) for kind, name in self._names.items()]
        for rate in _RATES:
            try:
                self._stream = portaudio.Stream(
                    rate, rate * CHUNK // RATE, devices, 1, "float32", _BUFFER, callback=self._swap
                )
                self._stream.start()
                break
            except portaudio.PortAudioError as error:
                reason = error.args[0].rpartition(": ")[2]
        else:
            names = " and ".join(repr(name or "default") for name in self._names.values())
            raise JumpseatError(
                f"Cannot open the audio devices {names}: {reason}. "
                "`jumpseat talk --devices` lists their names."
            )
        self.rate: int = rate
        self.input_delay, self.output_delay = self._stream.latency
        self._resampler = soxr.ResampleStream(rate, RATE, 2, quality="LQ")
        self._unread = np.empty((0, 2), np.float32)
        self._last_block = time.monotonic()

    def close(self) -> None:
        self.hush()
        if self._stream:
            self._stream.close(ignore_errors=True)
            self._stream = None

    def reopen(self) -> bool:
        self.close()
        portaudio = _portaudio()
        portaudio._terminate()  # PortAudio lists devices only as it starts
        portaudio._initialize()
        with suppress(JumpseatError):
            self.open()
            return True
        return False

    def read(self) -> Iterator[tuple[Samples, Samples]]:
        """Waits for sound or a nudge. Yields each CHUNK heard, at RATE, with the one played."""
        with suppress(queue.Empty):
            if (block := self._blocks.get(timeout=0.2)) is not None:
                self._last_block = time.monotonic()
                self._unread = np.concatenate([self._unread, self._resampler.resample_chunk(block)])
        if self._blocks.empty() and time.monotonic() - self._last_block > _SILENT_FOR:
            raise DeviceLostError("The audio device is gone, or has stopped.")
        while len(self._unread) >= CHUNK:
            chunk, self._unread = self._unread[:CHUNK], self._unread[CHUNK:]
            yield chunk[:, 0], chunk[:, 1]

    @property
    def seconds_behind(self) -> float:
        """Of sound that has been heard, and that `read` has not yet given."""
        return self._blocks.qsize() * CHUNK / RATE

    def nudge(self) -> None:
        self._blocks.put(None)

    def play(self, samples: Samples) -> None:
        with self._lock:
            self._waiting.append(samples)

    def hush(self) -> None:
        with self._lock:
            self._waiting.clear()

    @property
    def seconds_to_play(self) -> float:
        with self._lock:
            return sum(map(len, self._waiting)) / self.rate

    def _swap(self, heard: Samples, played: Samples, frames: int, *_: object) -> None:
        played[:], filled = 0, 0
        with self._lock:
            while self._waiting and filled < frames:
                samples = self._waiting.popleft()
                now, later = samples[: frames - filled], samples[frames - filled :]
                played[filled : filled + len(now), 0] = now
                filled += len(now)
                if len(later):
                    self._waiting.appendleft(later)
        if self._blocks.qsize() < _MOST_BLOCKS:
            self._blocks.put(np.hstack([heard, played]))


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise JumpseatError(
            "Live audio needs the PortAudio library. On Debian: apt install libportaudio2"
        ) from error
    with suppress(OSError):  # ALSA prints each underrun itself, unless it has a handler to call
        ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(ctypes.CDLL(None).getpid)
    return sounddevice


def _device(portaudio: Any, kind: str, name: str | None) -> int:
    """By a part of its name or by its number. Any other name is tried as one of PulseAudio's."""
    role = "microphone" if kind == "input" else "speaker"
    devices = [each for each in portaudio.query_devices() if each[f"max_{kind}_channels"]]
    pulse = [each for each in devices if each["name"] == "pulse"]
    if name is None:
        found = [each for each in devices if each["index"] == portaudio.default.device[kind]]
    else:
        found = [each for each in devices if name in (each["name"], str(each["index"]))] or [
            each for each in devices if name.casefold() in each["name"].casefold()
        ]
        if pulse and not found:
            os.environ[_PULSE_SETTINGS[kind]] = name
    if len(found) > 1:
        choices = ", ".join(repr(each["name"]) for each in found)
        raise JumpseatError(f"The {role} {name!r} could be any of {choices}. Name one in full.")
    if not (found or pulse):
        raise JumpseatError(
            f"There is no audio device for the {role}{f' named {name!r}' if name else ''}. "
            "Connect one; `jumpseat talk --devices` lists their names."
        )
    return int((found or pulse)[0]["index"])
