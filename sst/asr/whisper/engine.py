"""Whisper, loaded once and shared by every stream."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from sst.asr.whisper import features
from sst.asr.whisper.model import LOOKAHEAD_FRAMES, PADDED_FRAMES, WhisperModel
from sst.audio import Samples
from sst.nn.adapter import find_adapter
from sst.nn.calls import Call, Calls
from sst.nn.ops import Array
from sst.nn.runtime import Runtime
from sst.stable.decoder import Decoder

DEFAULT_MODEL = "openai/whisper-base"


class WhisperEngine:
    def __init__(self, model: str, adapter: str, runtime: Runtime) -> None:
        self.model = WhisperModel(model)
        base, network = self.model.checkpoint, self.model.network
        found = find_adapter(adapter, base, Path(model).name)
        self.is_tuned = found is not None
        self.description = f"{model}+{found.fingerprint()}" if found else model
        halves = network.encode, network.decode
        self.encode, self.decode = runtime.programs(base, found, "int8", *halves)


class Listener:
    """The encoder's side of one window of audio, which only ever grows."""

    def __init__(self, engine: WhisperEngine, language: str) -> None:
        self._engine, self._model = engine, engine.model
        self._prompt = self._model.prompt(language)
        self._caches = self._model.empty_caches(self._model.network.audio_caches, 1)
        self._peak = -np.inf
        self._frames = 0

    def hear(self, samples: Samples) -> Calls[Decoder]:
        """A decoder for the whole window, `samples`, that watches its alignment."""
        model, frames = self._model, len(samples) // features.FRAME
        if self._engine.is_tuned:
            first, stop = max(self._frames - LOOKAHEAD_FRAMES, 0), frames
        else:  # the base model fails on anything but 30 s, all encoded together
            first, stop = 0, PADDED_FRAMES
        mel = features.log_mel(samples[: frames * features.FRAME], first, stop, model.bands)
        self._peak, self._frames = max(self._peak, mel.max()), frames
        inputs = model.encoder_inputs([features.normalise(mel, self._peak)], first)
        inputs |= {name: cache[:first] for name, cache in self._caches.items()}
        self._caches = yield Call(self._engine.encode, inputs)

        def alignment(outputs: Mapping[str, Array]) -> Array:
            return model.alignment(outputs)[..., :frames]

        return Decoder(
            self._engine.decode,
            partial(model.decoder_inputs, frames=stop),
            {name: self._caches[name] for name in model.network.memories},
            model.empty_caches(model.network.text_caches, 1),
            self._prompt,
            alignment,
        )
