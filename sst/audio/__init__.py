"""Audio on its way in. Past this package it is always float32, mono, at 16 kHz."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16000

Samples: TypeAlias = NDArray[np.float32]
