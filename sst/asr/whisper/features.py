"""Whisper's log-mel features, for any stretch of a growing window."""

import numpy as np

from sst.asr.mel import FFT, HOP, RANGE, log_power
from sst.audio import Samples
from sst.nn.ops import Array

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
