"""Whisper's encoder over one window, a step at a time."""

import math
import mmap
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sst.audio import Samples
from sst.models.calibration import Calibration
from sst.models.mel import FRAME, log_mel, normalise
from sst.models.whisper import (
    CLOSING_FRAMES,
    FRAMES_PER_S,
    LOOKAHEAD_FRAMES,
    PADDED_FRAMES,
    WINDOW_FRAMES,
    YOUNG_FRAMES,
    WhisperModel,
)
from sst.runtime.calls import Call, Calls, Program
from sst.runtime.ops import Array
from sst.stable.decoder import Decoder


@dataclass(frozen=True)
class CompiledWhisper:
    model: WhisperModel
    encode: Program
    decode: Program
    is_tuned: bool
    calibration: Calibration


class IncrementalEncoder:
    """Encodes one growing window of audio. Older frames come from a KV cache."""

    def __init__(
        self,
        whisper: CompiledWhisper,
        language: str,
        revisited_s: float = LOOKAHEAD_FRAMES / FRAMES_PER_S,
        thins_padding: bool = True,
    ) -> None:
        """`thins_padding` is for a model without an adapter: see `WhisperModel.padded_inputs`."""
        self._closing_frames = CLOSING_FRAMES if thins_padding else PADDED_FRAMES
        self._revisited = round(revisited_s * FRAMES_PER_S)
        self._whisper, self._model = whisper, whisper.model
        self._prompt = self._model.prompt(language)
        self._caches = self._model.empty_caches(self._model.network.audio_caches, 1)
        self._peak = -np.inf
        self._frames = self._encoded = 0
        self._decoder: Decoder | None = None

    def encode(self, samples: Samples) -> Calls[Decoder]:
        """A decoder for the whole window, `samples`, that watches its alignment."""
        model, frames = self._model, len(samples) // FRAME
        samples, first = samples[: frames * FRAME], 0
        if self._whisper.is_tuned:
            if self._frames >= YOUNG_FRAMES:
                first = max(min(self._frames, frames) - self._revisited, 0)
            mel = log_mel(samples, first, frames, model.bands)
            self._peak = max(self._peak, mel.max())
            inputs = model.encoder_inputs([normalise(mel, self._peak)], first)
            inputs |= {name: cache[:first] for name, cache in self._caches.items()}
        else:  # the base model needs its 30 s, all encoded together
            inputs = model.padded_inputs([samples], self._closing_frames)
        self._frames, stop = frames, first + len(inputs["positions"])
        self._keep((yield Call(self._whisper.encode, inputs)), first, stop)

        def decoder_inputs(tokens: Array, past: int) -> dict[str, Array]:
            return model.decoder_inputs(tokens, past, stop) | {"memory_mask": inputs["mask"]}

        def alignment(outputs: Mapping[str, Array]) -> Array:
            return model.alignment(outputs)[..., :frames]

        decoder = Decoder(
            self._whisper.decode,
            decoder_inputs,
            {name: self._caches[name][:stop] for name in model.network.memories},
            model.empty_caches(model.network.text_caches, 1),
            self._prompt,
            alignment,
        )
        if self._decoder and first:
            decoder.follow(self._decoder)
        self._decoder = decoder
        return decoder

    def cut(self, frames: int) -> None:
        """The window loses its audio from that frame on, and will grow from there."""
        self._frames, self._decoder = min(self._frames, frames), None

    def opening(self) -> Calls[Array]:
        """The probabilities of a transcript's first token: a language, or no speech."""
        caches = {name: cache[: self._encoded] for name, cache in self._caches.items()}
        outputs = yield Call(self._whisper.decode, self._model.opening_inputs(caches))
        probs: Array = outputs["probs"][0]
        return probs

    def _keep(self, encoded: Mapping[str, Array], first: int, stop: int) -> None:
        """In place: a step that copied the caches would spend a tenth of its time on that."""
        for name, new in encoded.items():
            if len(cache := self._caches[name]) < stop:
                room = max(stop + FRAMES_PER_S, WINDOW_FRAMES + FRAMES_PER_S // 2)
                self._caches[name] = _pages((room, *new.shape[1:]))
                self._caches[name][:first] = cache[:first]
            self._caches[name][first:stop] = new
        self._encoded = stop


def _pages(shape: tuple[int, ...]) -> Array:
    """Straight from the system: malloc would keep a freed window in each thread's own arena."""
    memory = mmap.mmap(-1, 4 * math.prod(shape), access=mmap.ACCESS_COPY)
    return np.frombuffer(memory, np.float32).reshape(shape)
