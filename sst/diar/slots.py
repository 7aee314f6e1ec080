"""What the built-in tracker remembers of one voice."""

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.diar.models import SpeakerModels, unit
from sst.diar.tracker import Voice
from sst.runtime.calls import Call, Calls
from sst.runtime.ops import Array

_CACHE_S = 6.0
_MOST_LATER_WEIGHT = 2.0  # against the cache's 1


class Profile:
    """The slot's first clean speech is cached and embedded whole, which short pieces cannot match.

    Later speech joins as a mean of bounded weight, so that no run of mistakes takes a slot over.
    """

    def __init__(self, speech: Samples, embedding: Array, until_s: float) -> None:
        self._cache, self._anchor = speech, embedding
        self._later = np.zeros_like(embedding)
        self.learned_until_s = until_s
        self.voice = Voice(embedding, len(speech) / SAMPLE_RATE)

    def learn(
        self, models: SpeakerModels, speech: Samples, embedding: Array, until_s: float
    ) -> Calls[None]:
        """`speech` is new, and `embedding` is that of a run which ends with it."""
        seconds = len(speech) / SAMPLE_RATE
        if len(self._cache) < _CACHE_S * SAMPLE_RATE:
            self._cache = np.concatenate([self._cache, speech])
            self._anchor = yield Call(models.embed, self._cache)
        else:
            self._later += embedding * seconds
        weight = min(float(np.linalg.norm(self._later)) / _CACHE_S, _MOST_LATER_WEIGHT)
        centroid = unit(self._anchor + weight * unit(self._later))
        self.voice, self.learned_until_s = Voice(centroid, self.voice.seconds + seconds), until_s

    def absorb(self, models: SpeakerModels, twin: "Profile") -> Calls[None]:
        until_s = max(self.learned_until_s, twin.learned_until_s)
        speech, twin._cache = twin._cache, np.zeros(0, np.float32)
        return self.learn(models, speech, twin.voice.centroid, until_s)
