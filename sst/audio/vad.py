"""Silero's voice activity detector, a block of 32 ms at a time."""

from functools import cache
from pathlib import Path

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.runtime.onnx_session import OnnxSession

BLOCK = 512
_CONTEXT = 64
_LEVEL, _MOST_GAIN = 0.25, 100.0
_PEAK_DECAY = 0.5 ** (BLOCK / SAMPLE_RATE / 10)  # halves in ten seconds


@cache
def _silero() -> OnnxSession:
    return OnnxSession(Path(__file__).with_name("silero") / "silero_vad_16k_op15.onnx", threads=1)


class Vad:
    def __init__(self) -> None:
        self._model = _silero()
        self._state = np.zeros((2, 1, 128), np.float32)
        self._context = np.zeros(_CONTEXT, np.float32)
        self._peak = 0.0

    def probability(self, block: Samples) -> float:
        """The probability that `block` is speech. Quiet audio is amplified, or it is missed."""
        self._peak = max(self._peak * _PEAK_DECAY, float(np.abs(block).max()), _LEVEL / _MOST_GAIN)
        heard = np.concatenate([self._context, block * max(_LEVEL / self._peak, 1.0)])
        rate = np.array(SAMPLE_RATE, np.int64)
        outputs = self._model({"input": heard[None], "state": self._state, "sr": rate})
        self._state, self._context = outputs["stateN"], heard[-_CONTEXT:]
        return float(outputs["output"][0, 0])
