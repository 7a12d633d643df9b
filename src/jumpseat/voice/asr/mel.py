"""Whisper's log-mel spectrogram, with frames 25 ms wide and 10 ms apart."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from jumpseat.voice.audio.recording import SAMPLE_RATE

_WINDOW, _HOP = 400, 160


def log_mel(samples: NDArray[np.float32], bands: int) -> NDArray[np.float32]:
    """[time][band], clipped to 80 dB under the loudest value and scaled to about -1..1."""
    windows = sliding_window_view(np.pad(samples, _WINDOW // 2, "reflect"), _WINDOW)[::_HOP][:-1]
    power = np.abs(np.fft.rfft(windows * np.hanning(_WINDOW + 1)[:-1])) ** 2
    # einsum stays out of BLAS, whose threads would spin on the engine's cores.
    levels = np.log10(np.maximum(np.einsum("tf,bf->tb", power, _make_filterbank(bands)), 1e-10))
    return np.asarray((np.maximum(levels, levels.max() - 8) + 4) / 4, np.float32)


@cache
def _make_filterbank(bands: int) -> NDArray[np.float64]:
    """Triangles of equal area on Slaney's scale: linear to 15 at 1 kHz, then logarithmic."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))[:, None]
    low, centre, high = edges[:-2], edges[1:-1], edges[2:]
    hertz = np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE)
    triangles = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
    return np.asarray(np.maximum(triangles, 0) * 2 / (high - low))
