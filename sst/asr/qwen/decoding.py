"""The seam to wherever the model runs, and the two parts of its answer: header, then text."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from sst.asr.qwen.tokens import LANGUAGES, QwenTokens
from sst.audio import Samples
from sst.runtime.calls import Calls
from sst.stable.decoder import AnyDecoder, GreedyDecoder, ParallelDecoder, Prediction, Run
from sst.stable.draft import predictions_after, write_draft
from sst.stable.labels import common_prefix

_LONGEST_HEADER = 20  # tokens
_LEAST = 1e-30  # a server names only its likeliest tokens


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


def weigh(decoder: AnyDecoder, headers: Mapping[str, Sequence[int]]) -> Calls[dict[str, float]]:
    """The log-probability of each language's header, by the tokens that tell it from the others."""
    if len(headers) == 1:
        return dict.fromkeys(headers, 0.0)
    first = next(iter(headers.values()))
    fork = min(common_prefix(first, header) for header in headers.values())
    prediction, _ = next(iter((yield from predictions_after(decoder, first[:fork], (), 0))))
    branches: dict[int, dict[str, Sequence[int]]] = defaultdict(dict)
    for language, header in headers.items():
        branches[header[fork]][language] = header
    scores: dict[str, float] = {}
    for token, branch in branches.items():
        own = math.log(float(prediction.probs[token]) + _LEAST)
        scores |= {code: own + rest for code, rest in (yield from weigh(decoder, branch)).items()}
    return scores


def transcribing(decoder: AnyDecoder, tokens: QwenTokens, language: str) -> AnyDecoder:
    """A decoder of the text alone, which follows the language's header."""
    if isinstance(decoder, GreedyDecoder):
        return _Greedy(decoder, tokens.header(language))
    return _Parallel(decoder, tokens.header(language))


@dataclass(frozen=True)
class _Parallel:
    decoder: ParallelDecoder
    header: list[int]

    def predict(self, tokens: Sequence[int], guess: Sequence[int]) -> Calls[list[Prediction]]:
        return self.decoder.predict([*self.header, *tokens], guess)


@dataclass(frozen=True)
class _Greedy:
    decoder: GreedyDecoder
    header: list[int]

    def run(self, tokens: Sequence[int], most: int) -> Calls[Run]:
        return self.decoder.run([*self.header, *tokens], most)
