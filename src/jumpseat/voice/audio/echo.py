"""Acoustic echo cancellation: taking the guide's own voice out of what the microphone hears.

WebRTC's canceller mutes both voices when they overlap, which is when an interruption comes. This
one subtracts: in each frequency band it fits the echo as a sum of the last few frames played.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from jumpseat.voice.audio.recording import SAMPLE_RATE, Samples
from jumpseat.voice.audio.vad import CHUNK

_FRAME = 2 * CHUNK
_WINDOW = np.sqrt(np.hanning(_FRAME + 1)[:-1])
_BANDS = CHUNK + 1
_TAPS = 5  # one frame before the direct sound, and 100 ms of reflections
_FORGETTING_FACTOR = 0.96  # of the fit, from one chunk to the next

# A fit is never exact, so what is this much weaker than the echo may be residual echo. In power.
_RESIDUAL_RATIO = 0.15
_NEGLIGIBLE = 0.02
_WARM_UP_FRAMES = 30  # frames that a fit needs before it is trusted
_POWER_DECAY = 0.6  # from one chunk to the next

_RECENT = 12 * CHUNK  # the sound in which an echo is looked for
_LONGEST_DELAY = int(0.7 * SAMPLE_RATE)
_HISTORY = _RECENT + _LONGEST_DELAY + _TAPS * CHUNK
_FFT_SIZE = 20480  # of the search's transform
_SPEECH_BANDS = slice(200 * _FFT_SIZE // SAMPLE_RATE, 5000 * _FFT_SIZE // SAMPLE_RATE)
_MATCH_THRESHOLD = 0.12  # unrelated voices match up to about 0.1
_DRIFT = 32  # samples of delay that the fit can take up by itself


class CancelledChunk(NamedTuple):
    """The canceller's output. Both signals are one chunk late."""

    samples: Samples  # for recognition
    near_end: Samples  # for detection: only what cannot be residual echo
    delay_changed: bool  # an echo was found at a new delay, so the chunks before this one held it


class EchoCanceller:
    """An adaptive filter in the frequency domain, which also finds the echo's delay."""

    def __init__(self) -> None:
        self._heard, self._played, self._residual = np.zeros((3, _HISTORY))
        self._chunks = self._adapted_frames = 0
        self._silent_for = _HISTORY  # samples
        self._delay: int | None = None
        self._reset_filter()

    @property
    def playing(self) -> bool:
        """Whether sound that was played may still reach the microphone."""
        return self._silent_for < _LONGEST_DELAY

    def cancel(self, heard: Samples, played: Samples) -> CancelledChunk:
        """Takes one CHUNK of each, from the same moment at the sound card."""
        self._silent_for = 0 if played.any() else self._silent_for + CHUNK
        self._chunks += 1
        _shift(self._heard, heard)
        if self._silent_for > _HISTORY:
            late = self._heard[-_FRAME:-CHUNK].astype(np.float32)
            return CancelledChunk(late, late, delay_changed=False)
        _shift(self._played, played)
        if self._delay is not None:
            residual, near_end = self._subtract(_HISTORY, self._delay)
        else:
            residual = near_end = self._heard[-_FRAME:-CHUNK]
        _shift(self._residual, residual)
        delay_changed = self.playing and self._chunks % 2 == 0 and near_end.any() and self._refit()
        return CancelledChunk(
            residual.astype(np.float32), near_end.astype(np.float32), bool(delay_changed)
        )

    def _reset_filter(self) -> None:
        self._correlations = np.zeros((_BANDS, _TAPS, _TAPS + 1), complex)
        self._weights = np.zeros((_BANDS, _TAPS), complex)
        self._power, self._tails = np.zeros(_BANDS), np.zeros((2, CHUNK))

    def _refit(self) -> bool:
        """Restarts the filter if echo remains, because it is new or its delay or loudness changed.

        Returns whether the delay changed.
        """
        played = np.fft.rfft(self._played[-_RECENT - _LONGEST_DELAY :], _FFT_SIZE)
        residual, _ = _gcc_phat(self._residual, played)
        heard, delay = _gcc_phat(self._heard, played) if residual > _MATCH_THRESHOLD else (0, 0)
        if heard < _MATCH_THRESHOLD or residual < 0.7 * heard:
            return False
        moved = self._delay is None or abs(delay - self._delay) > _DRIFT
        if (
            not moved
            and self._residual[-_RECENT:].var() < _RESIDUAL_RATIO * self._heard[-_RECENT:].var()
        ):
            return False
        self._reset_filter()
        self._delay, self._adapted_frames = delay, 0 if moved else self._adapted_frames
        for end in range(_HISTORY - _RECENT + CHUNK, _HISTORY + 1, CHUNK):
            self._subtract(end, delay)
        self._residual[:] = 0
        return moved

    def _subtract(self, end: int, delay: int) -> NDArray[np.float64]:
        """Cancels and adapts on the frame before `end`. Returns a chunk of the residual and one of
        the near-end signal."""
        heard = _stft(self._heard, end, 1)[:, 0]
        taps = _stft(self._played, end - max(delay - CHUNK, 0), _TAPS)  # [band][tap]
        echo = (taps * self._weights).sum(axis=1)
        residual = heard - echo
        if taps.any():
            self._adapt(heard, taps, np.abs(residual))
        spread = np.convolve(np.abs(echo) ** 2, np.hanning(9) / 2, "same")
        self._power = np.maximum(spread, _POWER_DECAY * self._power)
        near_end = residual * (np.abs(residual) ** 2 > _RESIDUAL_RATIO * self._power)
        warming_up = taps.any() and self._adapted_frames < _WARM_UP_FRAMES
        if warming_up or (np.abs(near_end) ** 2).sum() < _NEGLIGIBLE * self._power.sum():
            near_end[:] = 0
        frames = np.fft.irfft([residual, near_end]) * _WINDOW
        sounds, self._tails = self._tails + frames[:, :CHUNK], frames[:, CHUNK:]
        return sounds

    def _adapt(
        self, heard: NDArray[np.complex128], taps: NDArray[np.complex128], error: NDArray[Any]
    ) -> None:
        """Refits the filter for least absolute error, by reweighted least squares.

        So frames in which the driver speaks count little.
        """
        importance = 1 / (error + error.mean() + 0.01 * np.abs(taps).mean(axis=1) + 1e-4)
        self._adapted_frames += 1
        self._correlations *= _FORGETTING_FACTOR
        self._correlations += np.einsum(
            "bt,bu->btu", taps.conj() * importance[:, None], np.column_stack([taps, heard])
        )
        gram, target = self._correlations[..., :-1], self._correlations[..., -1:]
        ridge = 1e-4 * np.einsum("btt->b", gram).real + 1e-3
        self._weights = np.linalg.solve(gram + ridge[:, None, None] * np.eye(_TAPS), target)[..., 0]


def _shift(history: NDArray[np.float64], chunk: NDArray[Any]) -> None:
    history[:-CHUNK], history[-CHUNK:] = history[CHUNK:], chunk


def _stft(sound: NDArray[np.float64], end: int, count: int) -> NDArray[np.complex128]:
    frames = sliding_window_view(sound[end - (count + 1) * CHUNK : end], _FRAME)[::CHUNK]
    return np.fft.rfft(frames * _WINDOW).T


def _gcc_phat(sound: NDArray[np.float64], played: NDArray[np.complex128]) -> tuple[float, int]:
    """Returns how well recent `sound` matches what was played, up to 1, and at what delay."""
    taper = np.minimum(1, 8 * np.hanning(_RECENT))
    cross = (played * np.fft.rfft(sound[-_RECENT:] * taper, _FFT_SIZE).conj())[_SPEECH_BANDS]
    phases = np.zeros_like(played)
    phases[_SPEECH_BANDS] = cross / (np.abs(cross) + 1e-9)
    agreement = np.abs(np.fft.irfft(phases)[:_LONGEST_DELAY]) * len(played) / len(cross)
    return float(agreement.max()), _LONGEST_DELAY - int(agreement.argmax())
