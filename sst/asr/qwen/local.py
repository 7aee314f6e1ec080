"""Qwen3-ASR in process, through transformers. Concurrent streams share each pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from sst.asr.qwen.encoder import Encoded, Encoder
from sst.asr.qwen.features import Features
from sst.asr.qwen.tokens import QwenTokens
from sst.audio import Samples
from sst.runtime.batching import Batcher
from sst.runtime.calls import Call, Calls
from sst.runtime.ops import Array
from sst.runtime.packed import Memory, Row, predict_rows
from sst.stable.decoder import Prediction
from sst.stable.labels import common_prefix


@dataclass
class Kept:
    """What one window carries from pass to pass."""

    before: list[int]  # the prompt, on either side of the audio
    after: list[int]
    encoded: Encoded = field(default_factory=Encoded)
    memory: Memory = field(default_factory=Memory)
    tokens: list[int] = field(default_factory=list)  # those that the memory holds


@dataclass(frozen=True)
class Question:
    kept: Kept
    blocks: Sequence[Array]
    answer: Sequence[int]  # the assistant's tokens
    wanted: int


class LocalBackend:
    description = ""

    def __init__(self, tokens: QwenTokens, network: Any) -> None:
        self._tokens, self._encoder = tokens, Encoder(network)
        self._decoder, self._head = network.model.language_model, network.lm_head
        self.batcher = Batcher(self.predict)

    def listen(self, context: str) -> "LocalListener":
        prompt = self._tokens.prompt(context, 1)
        place = prompt.index(self._tokens.audio)
        return LocalListener(self.batcher, Kept(prompt[:place], prompt[place + 1 :]))

    @torch.inference_mode()
    def predict(self, questions: Sequence[Question]) -> list[Array]:
        """One pass of the encoder, and one of the decoder."""
        windows = self._encoder.encode([(q.blocks, q.kept.encoded) for q in questions])
        rows = [self._row(*pair) for pair in zip(questions, windows, strict=True)]
        return predict_rows(self._decoder, self._head, rows)

    def _row(self, question: Question, encoded: Encoded) -> Row:
        kept, audio = question.kept, torch.cat(encoded.spans)
        tokens = [*kept.before, *[self._tokens.audio] * len(audio), *kept.after, *question.answer]
        past = min(common_prefix(kept.tokens, tokens), len(tokens) - question.wanted)
        if encoded.reused < len(audio):  # new audio comes before the text, which is read again
            past = min(past, len(kept.before) + encoded.reused)
        kept.encoded, kept.tokens = encoded, tokens
        return Row(kept.memory, past, self._embedded(tokens[past:], audio), question.wanted)

    def _embedded(self, tokens: Sequence[int], audio: Tensor) -> Tensor:
        """The last tokens of a prompt, with the end of `audio` in its places."""
        embedded: Tensor = self._decoder.embed_tokens(torch.tensor(tokens, device=audio.device))
        if count := tokens.count(self._tokens.audio):
            first = tokens.index(self._tokens.audio)
            embedded[first : first + count] = audio[-count:]
        return embedded


class LocalListener:
    """One window of audio, which only ever grows."""

    def __init__(self, batcher: Batcher[Question, Array], kept: Kept) -> None:
        self._batcher, self._kept, self._features = batcher, kept, Features()

    def hear(self, samples: Samples) -> "LocalDecoder":
        return LocalDecoder(self._batcher, self._kept, self._features.blocks(samples))


@dataclass(frozen=True)
class LocalDecoder:
    batcher: Batcher[Question, Array]
    kept: Kept
    blocks: Sequence[Array]

    def predict(self, tokens: Sequence[int], guess: Sequence[int]) -> Calls[list[Prediction]]:
        question = Question(self.kept, self.blocks, [*tokens, *guess], len(guess) + 1)
        return [Prediction(probs, None) for probs in (yield Call(self.batcher, question))]
