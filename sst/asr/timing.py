"""When each token was spoken, from where the decoder attended as it wrote it."""

import numpy as np

from sst.runtime.ops import Array

ATTENTION_LEAD_S = 0.06  # the decoder attends to a word this much before aligners place it
_REACH = 12  # frames on either side of a token's peak that can belong to it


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
