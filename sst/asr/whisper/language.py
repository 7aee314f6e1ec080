"""Which language a second or two of speech is in, by Whisper's own language token."""

from collections.abc import Sequence

import numpy as np

from sst.audio import Samples
from sst.models.mel import FRAME
from sst.models.whisper import PADDED_FRAMES, WhisperModel
from sst.runtime.calls import Call, Calls
from sst.runtime.executor import Runtime
from sst.runtime.ops import Array

_CLOSING_FRAMES = 8  # of silence, each of them encoded
_PADDING_FRAMES = 64  # stand in for the rest of the 30 s; with 24, some German is taken for English
_LONGEST = (PADDED_FRAMES - _CLOSING_FRAMES - _PADDING_FRAMES) * FRAME
_SHORTEST = 90 * FRAME  # speech at the very start of a shorter clip is taken for English
_LEANING_TO_ENGLISH = 1.5  # in nats: most of what Whisper has heard is English
_LEAST = 1e-30


class Identifier:
    """The base model, since an adapter learns to expect the languages that it is trained on.

    That needs its padding, which is thinned: each frame of it is attended as the many that it
    stands for, at a tenth of the cost.
    """

    def __init__(self, model: WhisperModel, runtime: Runtime) -> None:
        self._model, halves = model, (model.network.encode, model.network.decode)
        self._encode, self._decode = runtime.programs(model.checkpoint, "int8", *halves)

    def identify(self, samples: Samples, languages: Sequence[str]) -> Calls[dict[str, float]]:
        model, samples = self._model, samples[:_LONGEST]
        samples = np.pad(samples, (max(_SHORTEST - len(samples), 0), 0))
        inputs = model.padded_inputs([samples], _CLOSING_FRAMES, _PADDING_FRAMES)
        caches = yield Call(self._encode, inputs)
        outputs = yield Call(
            self._decode, model.opening_inputs(caches) | {"memory_mask": inputs["mask"]}
        )

        scores = language_scores(model, outputs["probs"][0], languages)
        return {name: x - _LEANING_TO_ENGLISH * (name == "en") for name, x in scores.items()}


def language_scores(model: WhisperModel, probs: Array, names: Sequence[str]) -> dict[str, float]:
    """From the prediction that opens a transcript. No `names` means all."""
    tokens = model.language_tokens
    return {name: float(np.log(probs[tokens[name]] + _LEAST)) for name in names or tokens}
