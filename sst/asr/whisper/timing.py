"""When each token was spoken, from the decoder's attention, and where to cut a full window."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sst.runtime.ops import Array
from sst.stable.vocabulary import is_punctuation

_REACH = 12  # frames on either side of a token's peak that can belong to it
_KEPT_FRAMES = (90, 230)  # as in training
_PUNCTUATION_WORTH = 10  # frames of silence


def token_spans(attention: Array) -> Array:
    """First and last frame of each token, `[tokens, 2]`, from attention `[tokens, frames]`."""
    if not len(attention):
        return np.zeros((0, 2), int)
    spans = []
    for weights, peak in zip(attention, _ordered_peaks(attention), strict=True):
        first = max(peak - _REACH, 0)
        mass = np.cumsum(weights[first : peak + _REACH + 1])
        spans.append(first + np.searchsorted(mass, mass[-1] * np.array([0.15, 0.85])))
    return np.maximum.accumulate(spans)


def _ordered_peaks(attention: Array) -> list[int]:
    """The frames, never going back, with the most attention in all."""
    best = np.zeros(attention.shape[1])
    totals = []
    for weights in attention:
        totals.append(np.convolve(weights, np.ones(5))[2:-2] + best)
        best = np.maximum.accumulate(totals[-1])
    peaks = [attention.shape[1]]
    for total in reversed(totals):
        peaks.append(int(total[: peaks[-1] + 1].argmax()))
    return peaks[:0:-1]


@dataclass(frozen=True)
class Placed:
    """A committed piece of the window: its first token, and the frames that it spans."""

    text: str
    token: int
    start: int
    end: int


def first_kept(pieces: Sequence[Placed], frames: int) -> Placed | None:
    """A word a few seconds back, after the clearest break; None if only the first is left."""
    least, most = _KEPT_FRAMES

    def merit(pair: tuple[Placed, Placed]) -> tuple[int, int]:
        before, piece = pair
        kept = frames - piece.start
        gap = piece.start - before.end + _PUNCTUATION_WORTH * is_punctuation(before.text[-1:])
        return -max(least - kept, kept - most, 0), gap

    pairs = [pair for pair in pairwise(pieces) if pair[1].start > pair[0].start]
    return max(pairs, key=merit)[1] if pairs else None
