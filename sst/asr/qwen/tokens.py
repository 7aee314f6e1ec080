"""Qwen3-ASR's tokens: its prompt, the header that names a language, and where its text stops."""

import re
from collections.abc import Sequence
from functools import cache, partial

from sst import languages
from sst.errors import ConfigError, ModelError
from sst.models.hub import config_of
from sst.models.llm import load_tokenizer
from sst.stable.spelling import Defuser, spellings, stops
from sst.stable.units import Vocabulary

LANGUAGES = {
    "ar": "Arabic", "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek", "en": "English",
    "es": "Spanish", "fa": "Persian", "fi": "Finnish", "fr": "French", "hi": "Hindi",
    "hu": "Hungarian", "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean",
    "mk": "Macedonian", "ms": "Malay", "nl": "Dutch", "pl": "Polish", "pt": "Portuguese",
    "ro": "Romanian", "ru": "Russian", "sv": "Swedish", "th": "Thai", "tl": "Filipino",
    "tr": "Turkish", "vi": "Vietnamese", "yue": "Cantonese", "zh": "Chinese",
}  # fmt: skip
_CUT = re.compile(rb"[|\r\n]")  # R2T2 writes "|" to wait, and no transcript has a line break


class QwenTokens:
    """It needs none of the weights."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.tokenizer = load_tokenizer(name).backend_tokenizer
        config = config_of(name)
        try:
            size = config.get("thinker_config", config)["text_config"]["vocab_size"]
        except (KeyError, TypeError):
            raise ModelError(f"the config.json of {name} has no text_config.vocab_size") from None
        self.spellings = spellings(self.tokenizer, size)
        self.as_text = Defuser(self.tokenizer)
        self._added = {x.content: i for i, x in self.tokenizer.get_added_tokens_decoder().items()}
        self.eos = [self._id("<|im_end|>"), self._id("<|endoftext|>")]
        self.audio, self._text_start = self._id("<|audio_pad|>"), self._id("<asr_text>")
        cuts, closers = stops(self.spellings, _CUT)
        self.ends = [*self.eos, *cuts]
        self._vocabulary = cache(partial(Vocabulary, self.spellings, mute=True, closers=closers))

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(self.as_text(text), add_special_tokens=False).ids)

    def text(self, tokens: Sequence[int]) -> str:
        """With any header."""
        return str(self.tokenizer.decode(list(tokens), skip_special_tokens=False))

    def prompt(self, context: str, audio_tokens: int) -> list[int]:
        """All that comes before the assistant's first token."""
        text = (
            f"<|im_start|>system\n{self.as_text(context)}<|im_end|>\n<|im_start|>user\n"
            f"<|audio_start|>{'<|audio_pad|>' * audio_tokens}<|audio_end|><|im_end|>\n"
            "<|im_start|>assistant\n"
        )
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def header(self, language: str | None) -> list[int]:
        """`None` is the model's word for audio without speech."""
        if language and language not in LANGUAGES:
            name = languages.english_name(language)
            raise ConfigError(f"{self.name} does not recognise {name} ({language})")
        name = LANGUAGES[language] if language else "None"
        return [*self.encode(f"language {name}"), self._text_start]

    def vocabulary(self, language: str) -> Vocabulary:
        return self._vocabulary(tuple(self.ends), is_spaced(language))

    def header_vocabulary(self) -> Vocabulary:
        """For a draft that ends where the transcript begins."""
        return self._vocabulary((self._text_start, *self.eos), True)

    def _id(self, token: str) -> int:
        if token not in self._added:
            raise ModelError(f"the tokenizer of {self.name} lacks the token {token}")
        return int(self._added[token])


def is_spaced(language: str) -> bool:
    return language != "yue" and languages.is_spaced(language)
