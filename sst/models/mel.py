"""The log-mel spectrum that Whisper and Qwen3-ASR hear, and Whisper's scaling of it."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sst.audio import SAMPLE_RATE, Samples
from sst.runtime.ops import Array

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


FRAME = 320  # samples in one encoder frame
_QUIETEST_PEAK = 0.0  # quieter speech is raised to this level
_MOST_GAIN = 6.0


def log_mel(samples: Samples, first: int, stop: int, bands: int) -> Array:
    """What the unpadded convolutions need for encoder frames `first` to `stop`.

    Anything outside `samples` counts as silence.
    """
    begin = first * FRAME - 2 * HOP - FFT // 2
    end = stop * FRAME + FFT // 2
    piece = np.zeros(end - begin, np.float32)
    inside = samples[max(begin, 0) : end]
    piece[max(-begin, 0) :][: len(inside)] = inside
    return log_power(piece, bands, 1e-16)


def normalise(mel: Array, peak: float) -> Array:
    """Scale `mel` for the encoder. `peak` is the highest value in the window so far."""
    gain = min(max(_QUIETEST_PEAK - peak, 0.0), _MOST_GAIN)
    return np.asarray((np.maximum(mel, peak - RANGE) + gain + 4) / 4, np.float32)
