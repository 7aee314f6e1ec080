"""When each token was spoken, as far as that shows from outside the model.

A server gives no attention to read. But a token was spoken before the step that first wrote it,
and after the token before it. A step's new tokens share the loud part of that stretch.
"""

from collections.abc import Sequence

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.runtime.ops import Array

_FRAME = SAMPLE_RATE // 100
_LOUD = 0.003  # of the power of the loudest recent frame
_RECENT = 3 * SAMPLE_RATE // 2  # short, so that a loud voice does not hide a quiet one after it
_SLOWEST = SAMPLE_RATE // 7  # for a byte of text; what came earlier was a pause
_LAG = SAMPLE_RATE // 10  # a model hears about this much beyond a word before it writes it


class Timeline:
    def __init__(self) -> None:
        # Samples of the window, for each token of its text and then of the tail.
        self.spans: list[tuple[int, int]] = []

    def update(self, weights: Sequence[int], window: Samples) -> None:
        """`weights` are all the tokens' lengths in speech: 0 for punctuation.

        A token that replaces another keeps its time.
        """
        del self.spans[len(weights) :]
        new = np.array(weights[len(self.spans) :], int)
        start = self.spans[-1][1] if self.spans else 0
        if not new.sum():
            self.spans += [(start, start)] * len(new)
            return
        peak = _power(window[min(start, max(len(window) - _RECENT, 0)) :]).max(initial=0)
        loud = start + _FRAME * np.flatnonzero(_power(window[start:-_LAG]) >= _LOUD * peak)
        stops = np.cumsum(new) * len(loud) // new.sum()
        for first, stop, weight in zip([0, *stops], stops, new.tolist(), strict=False):
            if stop > first:
                end = int(loud[stop - 1]) + _FRAME
                self.spans.append((max(int(loud[first]), end - weight * _SLOWEST), end))
                start = end
            else:
                self.spans.append((start, start))

    def span(self, first: int, stop: int) -> tuple[int, int]:
        """Of some tokens together. A space before them takes no time, and may precede a pause."""
        spans = self.spans[first:stop]
        return next((start for start, end in spans if start < end), spans[0][0]), spans[-1][1]

    def drop(self, samples: int, tokens: int) -> None:
        kept = self.spans[tokens:]
        self.spans = [(max(start - samples, 0), max(end - samples, 0)) for start, end in kept]


def _power(samples: Samples) -> Array:
    whole = samples[: len(samples) // _FRAME * _FRAME]
    return np.asarray(np.square(whole).reshape(-1, _FRAME).sum(1))
