"""Whisper's log-mel features, for any stretch of a growing window."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sst.audio import SAMPLE_RATE, Samples
from sst.nn.ops import Array

FRAME = 320  # samples in one encoder frame
_FFT, _HOP = 400, 160
_RANGE = 8.0  # decades kept below the peak, as Whisper was trained
_QUIETEST_PEAK = 0.0  # quieter speech is raised to this level
_MOST_GAIN = 6.0
_HANN = np.hanning(_FFT + 1)[:-1].astype(np.float32)


def log_mel(samples: Samples, first: int, stop: int, bands: int) -> Array:
    """What the unpadded convolutions need for encoder frames `first` to `stop`.

    Anything outside `samples` counts as silence.
    """
    begin = first * FRAME - 2 * _HOP - _FFT // 2
    end = stop * FRAME + _FFT // 2
    piece = np.zeros(end - begin, np.float32)
    inside = samples[max(begin, 0) : end]
    piece[max(-begin, 0) :][: len(inside)] = inside
    spectrum = np.fft.rfft(sliding_window_view(piece, _FFT)[::_HOP] * _HANN)
    # einsum, unlike matmul, wakes no BLAS threads to spin beside the model's.
    power = np.einsum("tf,bf->tb", spectrum.real**2 + spectrum.imag**2, _filters(bands))
    return np.asarray(np.log10(np.maximum(power, 1e-16)), np.float32)


def normalise(mel: Array, peak: float) -> Array:
    """Scale `mel` for the encoder. `peak` is the highest value in the window so far."""
    gain = min(max(_QUIETEST_PEAK - peak, 0.0), _MOST_GAIN)
    return np.asarray((np.maximum(mel, peak - _RANGE) + gain + 4) / 4, np.float32)


@cache
def _filters(bands: int) -> Array:
    """Slaney's filter bank: linear below 1 kHz (15 mel), logarithmic above, equal in area."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / step, bands + 2)
    hertz = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    bins = np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE)
    corners = sliding_window_view(hertz, 3)
    return np.array([np.interp(bins, c, [0, 2 / (c[2] - c[0]), 0]) for c in corners], np.float32)
