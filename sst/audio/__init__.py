"""Audio on its way in. Past this package it is always float32, mono, at 16 kHz."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sst.events import SessionWarning

SAMPLE_RATE = 16000

Samples: TypeAlias = NDArray[np.float32]


class AudioGap(NamedTuple):
    """Audio that is missing from a stream."""

    samples: int


AudioItem: TypeAlias = Samples | AudioGap | SessionWarning
