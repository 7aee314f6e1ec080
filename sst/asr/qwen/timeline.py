"""When each token was spoken, as far as that shows from outside the model.

A server gives no attention to read. But a token was spoken before the step that first wrote it,
and after the token before it. A step's new tokens share the loud part of that stretch.
"""

from collections.abc import Sequence

import numpy as np

from sst.audio import SAMPLE_RATE, Samples

_FRAME = SAMPLE_RATE // 100
_LOUD = 0.003  # of the power of the stretch's loudest frame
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
        frames = max(len(window) - _LAG - start, 0) // _FRAME
        if not frames or not new.sum():
            self.spans += [(start, start)] * len(new)
            return
        power = np.square(window[start : start + frames * _FRAME]).reshape(frames, -1).sum(1)
        loud = start + _FRAME * np.flatnonzero(power >= _LOUD * power.max())
        stops = np.cumsum(new) * len(loud) // new.sum()
        for first, stop in zip([0, *stops], stops, strict=False):
            if stop > first:
                self.spans.append((int(loud[first]), int(loud[stop - 1]) + _FRAME))
                start = self.spans[-1][1]
            else:
                self.spans.append((start, start))

    def drop(self, samples: int, tokens: int) -> None:
        kept = self.spans[tokens:]
        self.spans = [(max(start - samples, 0), max(end - samples, 0)) for start, end in kept]
