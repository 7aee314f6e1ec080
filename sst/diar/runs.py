"""A window's segmentation as runs: stretches in which one voice speaks without a pause."""

from dataclasses import dataclass, replace

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.diar.models import FRAME, FRAME_OFFSET, samples_at
from sst.runtime.ops import Array

FRAME_S = FRAME / SAMPLE_RATE
_PAUSE_S = 0.35
_CLICK_S = 0.1
_TOGETHER_S = 0.25


@dataclass(frozen=True)
class Run:
    voice: int  # the segmentation's column
    start_s: float
    end_s: float
    earlier_s: float = 0.0  # of the same run, split off before this part

    def talks_over(self, other: "Run") -> bool:
        """If so, the two cannot be one person."""
        began_s = max(run.start_s - run.earlier_s for run in (self, other))
        together_s = min(self.end_s, other.end_s) - began_s
        return self.voice != other.voice and together_s >= _TOGETHER_S

    def split(self, at_s: float) -> list["Run"]:
        if not self.start_s < at_s < self.end_s:
            return [self]
        return [replace(self, end_s=at_s), Run(self.voice, at_s, self.end_s, at_s - self.start_s)]


class Segmented:
    def __init__(self, window: Samples, activity: Array, end_s: float) -> None:
        self._window, self._active = window, activity > 0.5
        first_s = end_s + (FRAME_OFFSET - len(window)) / SAMPLE_RATE
        self._times = first_s + np.arange(len(activity)) * FRAME_S

    def runs(self) -> list[Run]:
        found = []
        for voice, active in enumerate(self._active.T):
            times = self._times[active]
            for part in np.split(times, np.flatnonzero(np.diff(times) > _PAUSE_S) + 1):
                if len(part) * FRAME_S >= _CLICK_S:
                    found.append(Run(voice, float(part[0]), float(part[-1]) + FRAME_S))
        return sorted(found, key=lambda run: run.start_s)

    def clean_speech(self, run: Run, since_s: float = -np.inf) -> Samples:
        """The audio of the run in which nobody else speaks."""
        inside = (self._times >= max(run.start_s, since_s)) & (self._times < run.end_s)
        is_alone = self._active[:, run.voice] & (self._active.sum(1) == 1)
        return samples_at(self._window, inside & is_alone)
