"""Additive attention masks."""

from collections.abc import Sequence

import numpy as np

from sst.runtime.ops import Array

HIDDEN = np.float32(-1e9)
OPEN = np.zeros((1, 1, 1, 1), np.float32)


def causal(past: int, new: int) -> Array:
    return np.triu(np.full((new, past + new), HIDDEN), past + 1)[None, None]


def padding(lengths: Sequence[int]) -> Array:
    beyond = np.arange(max(lengths)) >= np.asarray(lengths)[:, None]
    return np.asarray(beyond * HIDDEN)[:, None, None]
