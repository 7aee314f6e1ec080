"""When each word of a known text is spoken, by Whisper's attention as it is made to write it."""

from collections.abc import Sequence
from itertools import accumulate, chain

import numpy as np

from sst.asr.timing import ATTENTION_LEAD_S, token_spans
from sst.asr.whisper.engine import DEFAULT_MODEL, WhisperEngine
from sst.asr.whisper.listener import Listener
from sst.audio import SAMPLE_RATE
from sst.models.mel import FRAME, HOP
from sst.runtime.calls import complete
from sst.runtime.executor import Runtime
from sst.runtime.ops import Array
from sst.train.asr.clips import Clip

ALIGNER = DEFAULT_MODEL


class Aligner:
    def __init__(self, device: str) -> None:
        self._engine = WhisperEngine(ALIGNER, "auto", Runtime.choose(device, 0))

    def spans(self, clip: Clip, words: Sequence[str]) -> Array | None:
        """Each word's start and end in mel frames, or None if Whisper cannot hold the text."""
        model = self._engine.model
        spelt = [model.tokenizer.encode(word, add_special_tokens=False).ids for word in words]
        tokens = list(chain.from_iterable(spelt))
        if not all(spelt) or len(model.prompt(clip.language)) + len(tokens) > model.max_tokens:
            return None
        decoder = complete(Listener(self._engine, clip.language).hear(clip.samples()))
        complete(decoder.predict(tokens, []))
        frames, vocabulary = (
            token_spans(decoder.watched(len(tokens))),
            model.vocabulary(clip.language),
        )
        spans = [
            (frames[first, 0], frames[first + vocabulary.spoken_length(word) - 1, 1] + 1)
            for word, first in zip(spelt, accumulate(map(len, spelt), initial=0), strict=False)
        ]
        samples = np.array(spans) * FRAME + round(ATTENTION_LEAD_S * SAMPLE_RATE)
        return np.asarray(np.minimum(samples, len(clip.pcm)) // HOP)
