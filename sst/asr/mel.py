"""The log-mel spectrum that Whisper and Qwen3-ASR both hear."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sst.audio import SAMPLE_RATE, Samples
from sst.nn.ops import Array

FFT, HOP = 400, 160
RANGE = 8.0  # decades kept below the peak, as the models were trained
_HANN = np.hanning(FFT + 1)[:-1].astype(np.float32)


def log_power(samples: Samples, bands: int, least: float) -> Array:
    """`[frames, bands]`, for every whole frame in `samples`."""
    spectrum = np.fft.rfft(sliding_window_view(samples, FFT)[::HOP] * _HANN)
    # einsum, unlike matmul, wakes no BLAS threads to spin beside the model's.
    power = np.einsum("tf,bf->tb", spectrum.real**2 + spectrum.imag**2, _filters(bands))
    return np.asarray(np.log10(np.maximum(power, least)), np.float32)


@cache
def _filters(bands: int) -> Array:
    """Slaney's filter bank: linear below 1 kHz (15 mel), logarithmic above, equal in area."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / step, bands + 2)
    hertz = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    bins = np.fft.rfftfreq(FFT, 1 / SAMPLE_RATE)
    corners = sliding_window_view(hertz, 3)
    return np.array([np.interp(bins, c, [0, 2 / (c[2] - c[0]), 0]) for c in corners], np.float32)
