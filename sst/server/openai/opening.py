"""The start of a stream, held back until there is enough speech to tell its language."""

from collections import deque

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.audio.speech import SpeechDetector
from sst.audio.vad import BLOCK
from sst.config import EndpointSettings

_SILENT_BLOCKS = 10 * SAMPLE_RATE // BLOCK  # the most that are kept before the first speech
_PATIENCE = 3  # times the speech that is wanted: how long a lone word waits for more


class Opening:
    def __init__(self, settings: EndpointSettings, enough_s: float) -> None:
        self._detector = SpeechDetector(settings)
        self._enough = enough_s * SAMPLE_RATE / BLOCK
        self._blocks: deque[Samples] = deque()
        self._rest: Samples = np.zeros(0, np.float32)
        self._spoken = self._waited = 0  # blocks
        self.skipped = 0  # samples of silence before those that are held

    @property
    def is_enough(self) -> bool:
        return self._spoken >= self._enough or self._waited >= _PATIENCE * self._enough

    @property
    def samples(self) -> Samples:
        return np.concatenate([*self._blocks, self._rest])

    def add(self, samples: Samples) -> None:
        self._rest = np.concatenate([self._rest, samples])
        while len(self._rest) >= BLOCK:
            block, self._rest = self._rest[:BLOCK], self._rest[BLOCK:]
            self._blocks.append(block)
            self._spoken += self._detector.hear(block) != "silence"
            if self._spoken:
                self._waited += 1
            elif len(self._blocks) > _SILENT_BLOCKS:
                self.skipped += len(self._blocks.popleft())
