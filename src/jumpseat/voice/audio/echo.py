"""Taking the guide's own voice out of what the microphone hears.

WebRTC's canceller mutes both voices when they overlap, which is when an interruption comes. This
one subtracts: in each frequency band it fits the echo as a sum of the last few frames played.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from jumpseat.voice.audio.recording import RATE, Samples
from jumpseat.voice.audio.vad import CHUNK

_FRAME = 2 * CHUNK
_WINDOW = np.sqrt(np.hanning(_FRAME + 1)[:-1])
_BANDS = CHUNK + 1
_TAPS = 5  # one frame before the direct sound, and 100 ms of reflections
_MEMORY = 0.96  # of the fit, from one chunk to the next

# A fit is never exact, so what is this much weaker than the echo may be its remains. In power.
_REMAINS = 0.15
_NEGLIGIBLE = 0.02
_YOUNG = 30  # frames that a fit needs before it is trusted
_FADE = 0.6  # from one chunk to the next

_RECENT = 12 * CHUNK  # the sound in which an echo is looked for
_LONGEST_DELAY = int(0.7 * RATE)
_HISTORY = _RECENT + _LONGEST_DELAY + _TAPS * CHUNK
_SIZE = 20480  # of the search's transform
_SPEECH_BANDS = slice(200 * _SIZE // RATE, 5000 * _SIZE // RATE)
_MATCH = 0.12  # unrelated voices match up to about 0.1
_DRIFT = 32  # samples of delay that the fit can take up by itself


class Cleaned(NamedTuple):
    """Both sounds are one chunk late."""

    samples: Samples  # for recognition
    foreign: Samples  # for detection: only what cannot be the echo's remains
    slipped: bool  # an echo was found at a new delay, so the chunks before this one held it


class EchoCanceller:
    def __init__(self) -> None:
        self._heard, self._played, self._left = np.zeros((3, _HISTORY))
        self._chunks = self._lessons = 0
        self._silent_for = _HISTORY  # samples
        self._delay: int | None = None
        self._forget()

    @property
    def playing(self) -> bool:
        """Whether sound that was played may still reach the microphone."""
        return self._silent_for < _LONGEST_DELAY

    def clean(self, heard: Samples, played: Samples) -> Cleaned:
        """Takes one CHUNK of each, from the same moment at the sound card."""
        self._silent_for = 0 if played.any() else self._silent_for + CHUNK
        self._chunks += 1
        _shift(self._heard, heard)
        if self._silent_for > _HISTORY:
            late = self._heard[-_FRAME:-CHUNK].astype(np.float32)
            return Cleaned(late, late, slipped=False)
        _shift(self._played, played)
        if self._delay is not None:
            left, foreign = self._subtract(_HISTORY, self._delay)
        else:
            left = foreign = self._heard[-_FRAME:-CHUNK]
        _shift(self._left, left)
        slipped = self.playing and self._chunks % 2 == 0 and foreign.any() and self._refit()
        return Cleaned(left.astype(np.float32), foreign.astype(np.float32), bool(slipped))

    def _forget(self) -> None:
        self._products = np.zeros((_BANDS, _TAPS, _TAPS + 1), complex)
        self._weights = np.zeros((_BANDS, _TAPS), complex)
        self._power, self._tails = np.zeros(_BANDS), np.zeros((2, CHUNK))

    def _refit(self) -> bool:
        """Starts again if the echo is still there: it is new, or its delay or loudness changed."""
        played = np.fft.rfft(self._played[-_RECENT - _LONGEST_DELAY :], _SIZE)
        left, _ = _match(self._left, played)
        heard, delay = _match(self._heard, played) if left > _MATCH else (0, 0)
        if heard < _MATCH or left < 0.7 * heard:
            return False
        moved = self._delay is None or abs(delay - self._delay) > _DRIFT
        if not moved and self._left[-_RECENT:].var() < _REMAINS * self._heard[-_RECENT:].var():
            return False
        self._forget()
        self._delay, self._lessons = delay, 0 if moved else self._lessons
        for end in range(_HISTORY - _RECENT + CHUNK, _HISTORY + 1, CHUNK):
            self._subtract(end, delay)
        self._left[:] = 0
        return moved

    def _subtract(self, end: int, delay: int) -> NDArray[np.float64]:
        """Learns from the frame before `end`. Returns the two sounds that it completes."""
        heard = _spectra(self._heard, end, 1)[:, 0]
        taps = _spectra(self._played, end - max(delay - CHUNK, 0), _TAPS)  # [band][tap]
        echo = (taps * self._weights).sum(axis=1)
        left = heard - echo
        if taps.any():
            self._learn(heard, taps, np.abs(left))
        spread = np.convolve(np.abs(echo) ** 2, np.hanning(9) / 2, "same")
        self._power = np.maximum(spread, _FADE * self._power)
        foreign = left * (np.abs(left) ** 2 > _REMAINS * self._power)
        young = taps.any() and self._lessons < _YOUNG
        if young or (np.abs(foreign) ** 2).sum() < _NEGLIGIBLE * self._power.sum():
            foreign[:] = 0
        frames = np.fft.irfft([left, foreign]) * _WINDOW
        sounds, self._tails = self._tails + frames[:, :CHUNK], frames[:, CHUNK:]
        return sounds

    def _learn(
        self, heard: NDArray[np.complex128], taps: NDArray[np.complex128], error: NDArray[Any]
    ) -> None:
        """Least absolute error, by reweighting: frames in which the driver speaks count little."""
        trust = 1 / (error + error.mean() + 0.01 * np.abs(taps).mean(axis=1) + 1e-4)
        self._lessons += 1
        self._products *= _MEMORY
        self._products += np.einsum(
            "bt,bu->btu", taps.conj() * trust[:, None], np.column_stack([taps, heard])
        )
        gram, target = self._products[..., :-1], self._products[..., -1:]
        ridge = 1e-4 * np.einsum("btt->b", gram).real + 1e-3
        self._weights = np.linalg.solve(gram + ridge[:, None, None] * np.eye(_TAPS), target)[..., 0]


def _shift(history: NDArray[np.float64], chunk: NDArray[Any]) -> None:
    history[:-CHUNK], history[-CHUNK:] = history[CHUNK:], chunk


def _spectra(sound: NDArray[np.float64], end: int, count: int) -> NDArray[np.complex128]:
    frames = sliding_window_view(sound[end - (count + 1) * CHUNK : end], _FRAME)[::CHUNK]
    return np.fft.rfft(frames * _WINDOW).T


def _match(sound: NDArray[np.float64], played: NDArray[np.complex128]) -> tuple[float, int]:
    """How well the phases of recent `sound` agree with what was played, to 1, and at what delay."""
    taper = np.minimum(1, 8 * np.hanning(_RECENT))
    cross = (played * np.fft.rfft(sound[-_RECENT:] * taper, _SIZE).conj())[_SPEECH_BANDS]
    phases = np.zeros_like(played)
    phases[_SPEECH_BANDS] = cross / (np.abs(cross) + 1e-9)
    agreement = np.abs(np.fft.irfft(phases)[:_LONGEST_DELAY]) * len(played) / len(cross)
    return float(agreement.max()), _LONGEST_DELAY - int(agreement.argmax())
