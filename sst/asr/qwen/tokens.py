"""Qwen3-ASR's prompt, and the two parts of its answer.

The answer is a header that names the language, `language English<asr_text>`, then the transcript.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Protocol

from sst import languages
from sst.audio import Samples
from sst.errors import ConfigError, ModelError
from sst.models.hub import config_of
from sst.models.llm_tokenizer import LlmTokenizer
from sst.runtime.calls import Calls
from sst.stable.decoder import (
    AnyDecoder,
    GreedyDecoder,
    ParallelDecoder,
    Prediction,
    Run,
    common_prefix,
    predictions_after,
)
from sst.stable.rule import greedy_draft
from sst.stable.vocabulary import Vocabulary, spellings, stops

LANGUAGES = {
    "ar": "Arabic", "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek", "en": "English",
    "es": "Spanish", "fa": "Persian", "fi": "Finnish", "fr": "French", "hi": "Hindi",
    "hu": "Hungarian", "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean",
    "mk": "Macedonian", "ms": "Malay", "nl": "Dutch", "pl": "Polish", "pt": "Portuguese",
    "ro": "Romanian", "ru": "Russian", "sv": "Swedish", "th": "Thai", "tl": "Filipino",
    "tr": "Turkish", "vi": "Vietnamese", "yue": "Cantonese", "zh": "Chinese",
}  # fmt: skip
_CUT = re.compile(rb"[|\r\n]")  # R2T2 writes "|" to wait, and no transcript has a line break


class QwenTokens(LlmTokenizer):
    """The tokenizer, with the control tokens and the prompt of Qwen3-ASR."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        config = config_of(name)
        try:
            size = config.get("thinker_config", config)["text_config"]["vocab_size"]
        except (KeyError, TypeError):
            raise ModelError(f"the config.json of {name} has no text_config.vocab_size") from None
        self.spellings = spellings(self.tokenizer, size)
        self._added = {x.content: i for i, x in self.tokenizer.get_added_tokens_decoder().items()}
        self.eos = [self._id("<|im_end|>"), self._id("<|endoftext|>")]
        self.audio, self.text_start = self._id("<|audio_pad|>"), self._id("<asr_text>")
        cuts, closers = stops(self.spellings, _CUT)
        self.ends = [*self.eos, *cuts]
        self._vocabulary = cache(partial(Vocabulary, self.spellings, mute=True, closers=closers))

    def text(self, tokens: Sequence[int]) -> str:
        """Decode tokens, control tokens included."""
        return str(self.tokenizer.decode(list(tokens), skip_special_tokens=False))

    def prompt(self, context: str, audio_tokens: int) -> list[int]:
        """All that comes before the assistant's first token."""
        text = (
            f"<|im_start|>system\n{self.as_text(context)}<|im_end|>\n<|im_start|>user\n"
            f"<|audio_start|>{'<|audio_pad|>' * audio_tokens}<|audio_end|><|im_end|>\n"
            "<|im_start|>assistant\n"
        )
        return self.encode_prompt(text)

    def header(self, language: str | None) -> list[int]:
        """The tokens that name a language. `None` stands for audio without speech."""
        if language and language not in LANGUAGES:
            name = languages.english_name(language)
            raise ConfigError(f"{self.name} does not recognise {name} ({language})")
        name = LANGUAGES[language] if language else "None"
        return [*self.encode(f"language {name}"), self.text_start]

    def vocabulary(self, language: str) -> Vocabulary:
        return self._vocabulary(tuple(self.ends), is_spaced(language))

    def header_vocabulary(self) -> Vocabulary:
        """The vocabulary for a draft that ends where the transcript begins."""
        return self._vocabulary((self.text_start, *self.eos), True)

    def _id(self, token: str) -> int:
        if token not in self._added:
            raise ModelError(f"the tokenizer of {self.name} lacks the token {token}")
        return int(self._added[token])


def is_spaced(language: str) -> bool:
    return language != "yue" and languages.is_spaced(language)


_LONGEST_HEADER = 20  # tokens
_LEAST = 1e-30  # a server names only its likeliest tokens


class QwenListener(Protocol):
    """One window of audio. Each call to `hear` gives all of it, and it only grows."""

    def hear(self, samples: Samples) -> AnyDecoder:
        """A decoder of the assistant's whole turn, header included, for the whole window."""


class QwenBackend(Protocol):
    """The model, in process or on a server."""

    @property
    def description(self) -> str:
        """Where the model runs; empty in process."""

    def listen(self, context: str) -> QwenListener:
        """Begin a window. `context` is the system turn."""


def detect_language(decoder: AnyDecoder, tokens: QwenTokens, likely: str) -> Calls[str | None]:
    """The language that the model names; None if it hears no speech, or names none."""
    vocabulary, guess = tokens.header_vocabulary(), tokens.header(likely)[:-1]
    draft = yield from greedy_draft(decoder, vocabulary, [], guess, _LONGEST_HEADER)
    named = draft.text.strip().lower().removeprefix("language").strip()
    return next((code for code, name in LANGUAGES.items() if name.lower() == named), None)


def score_headers(
    decoder: AnyDecoder, headers: Mapping[str, Sequence[int]]
) -> Calls[dict[str, float]]:
    """The log-probability of each language's header, over the tokens in which they differ."""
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
        scores |= {
            code: own + rest for code, rest in (yield from score_headers(decoder, branch)).items()
        }
    return scores


def transcribing(decoder: AnyDecoder, tokens: QwenTokens, language: str) -> AnyDecoder:
    """A decoder of the text alone, which follows the language's header."""
    if isinstance(decoder, GreedyDecoder):
        return _GreedyAfterHeader(decoder, tokens.header(language))
    return _ParallelAfterHeader(decoder, tokens.header(language))


@dataclass(frozen=True)
class _ParallelAfterHeader:
    decoder: ParallelDecoder
    header: list[int]

    def predict(self, tokens: Sequence[int], guess: Sequence[int]) -> Calls[list[Prediction]]:
        return self.decoder.predict([*self.header, *tokens], guess)


@dataclass(frozen=True)
class _GreedyAfterHeader(GreedyDecoder):
    decoder: GreedyDecoder
    header: list[int]

    def run(self, tokens: Sequence[int], most: int) -> Calls[Run]:
        return self.decoder.run([*self.header, *tokens], most)
