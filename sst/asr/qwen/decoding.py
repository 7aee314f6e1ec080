"""The seam to wherever the model runs, and the two parts of its answer: header, then text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from sst.asr.qwen.tokens import LANGUAGES, QwenTokens
from sst.audio import Samples
from sst.nn.calls import Calls
from sst.stable.decoder import AnyDecoder, GreedyDecoder, ParallelDecoder, Prediction, Run
from sst.stable.draft import write_draft

D = TypeVar("D")

_LONGEST_HEADER = 20  # tokens


class Listener(Protocol):
    """One window of audio, which only ever grows."""

    def hear(self, samples: Samples) -> AnyDecoder:
        """A decoder of the assistant's whole turn, header included, for the whole window."""


class Backend(Protocol):
    @property
    def description(self) -> str:
        """Where the model runs; empty in process."""

    def listen(self, context: str) -> Listener:
        """`context` is the system turn."""


def detect(decoder: AnyDecoder, tokens: QwenTokens, likely: str) -> Calls[str | None]:
    """The language that the model names; None if it hears no speech, or names none."""
    vocabulary, guess = tokens.header_vocabulary(), tokens.header(likely)[:-1]
    draft = yield from write_draft(decoder, vocabulary, [], guess, _LONGEST_HEADER, None, True)
    named = draft.text.strip().lower().removeprefix("language").strip()
    return next((code for code, name in LANGUAGES.items() if name.lower() == named), None)


def transcribing(decoder: AnyDecoder, tokens: QwenTokens, language: str) -> AnyDecoder:
    """A decoder of the text alone, which follows the language's header."""
    if isinstance(decoder, GreedyDecoder):
        return _Greedy(decoder, tokens, tokens.header(language))
    return _Parallel(decoder, tokens, tokens.header(language))


@dataclass(frozen=True)
class _Transcribing(Generic[D]):
    decoder: D
    tokens: QwenTokens
    header: list[int]

    def _cut(self, prediction: Prediction) -> Prediction:
        """A token with a "|" inside gives its probability to the text before the "|"."""
        probs, long = prediction.probs.copy(), list(self.tokens.shortened)
        np.add.at(probs, list(self.tokens.shortened.values()), probs[long])
        probs[long] = 0
        return Prediction(probs, None)


class _Parallel(_Transcribing[ParallelDecoder]):
    def predict(self, tokens: Sequence[int], guess: Sequence[int]) -> Calls[list[Prediction]]:
        predictions = yield from self.decoder.predict([*self.header, *tokens], guess)
        return [self._cut(prediction) for prediction in predictions]


class _Greedy(_Transcribing[GreedyDecoder]):
    def run(self, tokens: Sequence[int], most: int) -> Calls[Run]:
        run = yield from self.decoder.run([*self.header, *tokens], most)
        return ((self._cut(prediction), token) for prediction, token in run)
