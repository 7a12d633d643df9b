"""The microphone and the speaker, through PortAudio.

They are two streams. A duplex one never catches up after a stall, so each would add to its delay.
"""

import ctypes
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np
import soxr

from jumpseat.errors import JumpseatError
from jumpseat.voice.audio.recording import SAMPLE_RATE, Samples
from jumpseat.voice.audio.vad import CHUNK

_RATES = (22_050, 48_000, 44_100, 16_000)  # the first is that of most voices
_BUFFER = 0.064  # seconds, each way
_STEADY_BLOCKS = 12
_MAX_BLOCKS = 300  # ten seconds that nobody has read
_LOST_AFTER = 3.0  # seconds without a block, after which the device is taken to be gone
_PULSE_SETTINGS = {"input": "PULSE_SOURCE", "output": "PULSE_SINK"}


class DeviceLostError(JumpseatError):
    """The microphone or the speaker was unplugged, or has stopped."""


def list_audio_devices() -> str:
    return str(load_portaudio().query_devices())


class AudioDevice:
    """An open microphone and speaker. Only one thread may `read`; any thread may play."""

    def __init__(self, microphone: str | None, speaker: str | None) -> None:
        self._names = {"input": microphone, "output": speaker}
        self._blocks: queue.SimpleQueue[Samples | None] = queue.SimpleQueue()
        self._waiting, self._played = _SampleQueue(), _SampleQueue()
        self._backlogs = deque([0], _STEADY_BLOCKS)
        self._streams = ExitStack()
        self.open()

    def open(self) -> None:
        library = load_portaudio()
        microphone, speaker = (
            _find_device(library, kind, name) for kind, name in self._names.items()
        )
        for rate in _RATES:
            self.rate = rate
            try:
                self.input_delay = self._start_stream(
                    library.InputStream, microphone, self._on_input
                )
                self.output_delay = self._start_stream(
                    library.OutputStream, speaker, self._on_output
                )
                break
            except library.PortAudioError as error:
                self._streams.close()
                reason = error.args[0].rpartition(": ")[2]
        else:
            names = " and ".join(repr(name or "default") for name in self._names.values())
            raise JumpseatError(
                f"Cannot open the audio devices {names}: {reason}. "
                "`jumpseat talk --devices` lists their names."
            )
        self._resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 2, quality="LQ")
        self._unread = np.empty((0, 2), np.float32)
        self._captured_at = self._supplied_at = time.monotonic()

    def close(self) -> None:
        self.clear()
        self._streams.close()

    def reopen(self) -> bool:
        """Tries to open the devices again after they were lost, and returns whether it could."""
        self.close()
        library = load_portaudio()
        library._terminate()  # PortAudio lists devices only as it starts
        library._initialize()
        with suppress(JumpseatError):
            self.open()
            return True
        return False

    def read(self) -> Iterator[tuple[Samples, Samples]]:
        """Waits for sound or `wake_reader`, then yields each CHUNK heard with the one played.

        Both are resampled to 16 kHz.
        """
        with suppress(queue.Empty):
            if (block := self._blocks.get(timeout=0.2)) is not None:
                self._unread = np.concatenate([self._unread, self._resampler.resample_chunk(block)])
        if time.monotonic() - min(self._captured_at, self._supplied_at) > _LOST_AFTER:
            raise DeviceLostError("The audio device is gone, or has stopped.")
        while len(self._unread) >= CHUNK:
            chunk, self._unread = self._unread[:CHUNK], self._unread[CHUNK:]
            yield chunk[:, 0], chunk[:, 1]

    @property
    def seconds_behind(self) -> float:
        """How much captured sound `read` has not yet yielded."""
        return self._blocks.qsize() * CHUNK / SAMPLE_RATE

    def wake_reader(self) -> None:
        self._blocks.put(None)

    def play(self, samples: Samples) -> None:
        self._waiting.put(samples)

    def clear(self) -> None:
        self._waiting.take(len(self._waiting))

    @property
    def seconds_to_play(self) -> float:
        return len(self._waiting) / self.rate

    def _start_stream(self, kind: Any, device: int, callback: Callable[..., None]) -> float:
        """Starts a PortAudio stream, and returns its latency in seconds."""
        block = self.rate * CHUNK // SAMPLE_RATE
        stream = kind(self.rate, block, device, 1, "float32", _BUFFER, callback=callback)
        self._streams.callback(stream.close)
        stream.start()
        return float(stream.latency)

    def _on_output(self, block: Samples, frames: int, *_: object) -> None:
        self._supplied_at = time.monotonic()
        block[:, 0] = samples = self._waiting.take(frames)
        self._played.put(samples)

    def _on_input(self, block: Samples, frames: int, *_: object) -> None:
        self._captured_at = time.monotonic()
        both = np.column_stack([block, self._played.take(frames)])
        # A stall leaves played sound waiting here, which would then come later than its echo.
        self._backlogs.append(len(self._played))
        if (backlog := min(self._backlogs)) > 2 * frames:
            self._played.take(backlog - frames)
            self._backlogs.append(0)
        if self._blocks.qsize() < _MAX_BLOCKS:
            self._blocks.put(both)


class _SampleQueue:
    """A queue of samples between two threads. When it runs out, it gives silence."""

    def __init__(self) -> None:
        self._samples: Samples = np.empty(0, np.float32)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._samples)

    def put(self, samples: Samples) -> None:
        with self._lock:
            self._samples = np.concatenate([self._samples, samples])

    def take(self, count: int) -> Samples:
        with self._lock:
            taken, self._samples = self._samples[:count], self._samples[count:]
        return np.concatenate([taken, np.zeros(count - len(taken), np.float32)])


def load_portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise JumpseatError(
            "Live audio needs the PortAudio library. On Debian: apt install libportaudio2"
        ) from error
    with suppress(OSError):  # ALSA prints each underrun itself, unless it has a handler to call
        ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(ctypes.CDLL(None).getpid)
    return sounddevice


def _find_device(library: Any, kind: str, name: str | None) -> int:
    """Returns the index of a device, given its number or a part of its name.

    Any other name is tried as a PulseAudio source or sink.
    """
    role = "microphone" if kind == "input" else "speaker"
    devices = [each for each in library.query_devices() if each[f"max_{kind}_channels"]]
    pulse = [each for each in devices if each["name"] == "pulse"]
    if name is None:
        found = [each for each in devices if each["index"] == library.default.device[kind]]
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
