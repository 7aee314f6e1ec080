"""Where stretches of speech begin and end."""

from collections import deque
from typing import Literal

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.audio.vad import BLOCK, Vad
from sst.config import EndpointSettings

Change = Literal["silence", "start", "speech", "pause"]

_ONSET_BLOCKS = 5  # anything shorter is a click or a knock
_LEAD_IN_BLOCKS = 8
_BREATH_BLOCKS = 3
ONSET = (_LEAD_IN_BLOCKS + _ONSET_BLOCKS) * BLOCK  # samples that `take_onset` gives, at most
_HYSTERESIS = 0.7  # of the threshold, above which speech goes on


class SpeechDetector:
    def __init__(self, settings: EndpointSettings) -> None:
        self._vad = Vad()
        self._threshold = settings.threshold
        self._pause_blocks = round(settings.pause_s * SAMPLE_RATE / BLOCK)
        self._recent: deque[Samples] = deque(maxlen=_LEAD_IN_BLOCKS + _ONSET_BLOCKS)
        self._in_speech = False
        self._run = 0  # blocks in a row that speak against `_in_speech`
        self.breath = 0  # samples of silence within speech that the last block has ended

    @property
    def undecided(self) -> int:
        """The last samples that may yet turn out to begin speech."""
        return 0 if self._in_speech or not self._run else len(self._recent) * BLOCK

    @property
    def is_speaking(self) -> bool:
        """Whether the last block was speech, and no breath or pause within it."""
        return self._in_speech and self._run <= _BREATH_BLOCKS

    @property
    def silence(self) -> int:
        """The samples since the last voiced block, within a stretch of speech."""
        return self._run * BLOCK if self._in_speech else 0

    @property
    def pause(self) -> int:
        """The samples of silence that make a pause."""
        return self._pause_blocks * BLOCK

    def hear(self, block: Samples) -> Change:
        bar = self._threshold * (_HYSTERESIS if self._in_speech or self._run else 1)
        is_voiced = self._vad.probability(block) >= bar
        has_breathed = is_voiced and self._in_speech and self._run >= _BREATH_BLOCKS
        self.breath = self._run * BLOCK if has_breathed else 0
        self._run = 0 if is_voiced == self._in_speech else self._run + 1
        if not self._in_speech:
            self._recent.append(block)
        if self._run < (self._pause_blocks if self._in_speech else _ONSET_BLOCKS):
            return "speech" if self._in_speech else "silence"
        self._in_speech, self._run = not self._in_speech, 0
        return "start" if self._in_speech else "pause"

    def join_speech(self) -> None:
        """Speech is known to be under way."""
        self._in_speech, self._run = True, 0
        self._recent.clear()

    def take_onset(self) -> Samples:
        """After a `start`: the speech so far, with a little of what came before it."""
        onset = np.concatenate(self._recent)
        self._recent.clear()
        return onset
