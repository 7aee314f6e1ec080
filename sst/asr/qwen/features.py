"""Qwen3-ASR's log-mel features, in the blocks of a second that its encoder takes."""

import numpy as np

from sst.audio import Samples
from sst.models.mel import FFT, HOP, RANGE, log_power
from sst.runtime.ops import Array

BANDS = 128
BLOCK = 100  # frames
SILENCE = -10.0  # the log power of a frame of zeros
_UNSETTLED = 2  # the last frames, which reach past the end of the audio


def log_mel(samples: Samples, first: int = 0) -> Array:
    """From frame `first` on. Nothing is padded: 320 ms give 32 frames."""
    mirrored = np.pad(samples, FFT // 2, "reflect")
    stop = (len(samples) // HOP - 1) * HOP + FFT
    return log_power(mirrored[first * HOP : stop], BANDS, 10**SILENCE)


def blocks(mel: Array) -> list[Array]:
    """A whole window, scaled for the encoder. Its loudest moment sets the floor of every frame."""
    scaled = (np.maximum(mel, mel.max() - RANGE) + 4) / 4
    return [scaled[start : start + BLOCK] for start in range(0, len(mel), BLOCK)]


class Features:
    """The features of a growing window. Frames that can no longer change are cached."""

    def __init__(self) -> None:
        self._settled = np.zeros((0, BANDS), np.float32)

    def blocks(self, samples: Samples) -> list[Array]:
        mel = np.concatenate([self._settled, log_mel(samples, len(self._settled))])
        self._settled = mel[:-_UNSETTLED]
        return blocks(mel)
