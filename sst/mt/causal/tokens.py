"""A causal model's tokens and chat template. It needs none of the weights."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, partial

from sst import languages
from sst.errors import ModelError
from sst.models.hub import config_of, fetch_model, read_json
from sst.models.llm import load_tokenizer
from sst.stable.spelling import Defuser, spellings, stops
from sst.stable.units import Vocabulary

# A translation is one line. What a model writes on the next is a remark of its own.
_LINE_BREAK = re.compile(rb"[\r\n]")


class CausalTokens:
    def __init__(self, name: str) -> None:
        self.name, config = name, config_of(name)
        if config.get("is_encoder_decoder"):
            raise ModelError(f"{name} is not a causal language model, and one is needed here")
        self.model_type = str(config.get("model_type"))
        config = config.get("text_config") or config
        self.window: int | None = config.get("max_position_embeddings") or config.get("n_positions")
        self._chat = load_tokenizer(name)
        if not hasattr(self._chat, "backend_tokenizer"):
            raise ModelError(f"the model {name} has no tokenizer.json")
        self.tokenizer = self._chat.backend_tokenizer
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.has_template = bool(self._chat.chat_template)
        self.as_text = Defuser(self.tokenizer)

        spelt = spellings(self.tokenizer, config.get("vocab_size") or len(self._chat))
        self.size = len(spelt)
        # A config.json may name an id that was never brought up to date, and spells a word.
        named = _silent(spelt, self._chat.eos_token_id, _generation_eos(name))
        self.eos = named or _silent(spelt, config.get("eos_token_id"))
        if not self.eos:
            raise ModelError(f"the model {name} names no EOS token")
        breaks, self.closers = stops(spelt, _LINE_BREAK)
        self.ends = [*self.eos, *breaks]
        self._vocabulary = cache(
            partial(Vocabulary, spelt, self.ends, mute=True, closers=self.closers)
        )

    def vocabulary(self, language: str) -> Vocabulary:
        return self._vocabulary(languages.is_spaced(language))

    def encode(self, text: str, opens: bool = False) -> list[int]:
        """With `opens`, after the token with which the model begins a document, if it has one."""
        ids: list[int] = self.tokenizer.encode(self.as_text(text), add_special_tokens=opens).ids
        return ids[:-1] if opens and ids[-1] in self.eos else ids

    def chat(self, messages: Sequence[Mapping[str, str]]) -> list[int]:
        """Up to the first token of the assistant's next turn."""
        turns = [{**message, "content": self.as_text(message["content"])} for message in messages]
        try:
            text = self._chat.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        except Exception as error:  # a template may raise anything
            raise ModelError(f"the chat template of {self.name} fails: {error}") from None
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)


def _silent(spelt: Sequence[bytes], *named: int | list[int] | None) -> list[int]:
    """Those of the ids that spell no text."""
    listed = (ids if isinstance(ids, list) else [ids] for ids in named if ids is not None)
    found = (token for ids in listed for token in ids if 0 <= token < len(spelt))
    return [token for token in dict.fromkeys(found) if not spelt[token]]


def _generation_eos(name: str) -> int | list[int] | None:
    path = fetch_model(name, weights=False) / "generation_config.json"
    return read_json(path).get("eos_token_id") if path.exists() else None
