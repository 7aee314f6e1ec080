"""A causal model's tokens and chat template. It needs none of the weights."""

import json
from collections.abc import Mapping, Sequence
from functools import cache, partial

from sst import languages
from sst.errors import ModelError
from sst.nn.hub import config_of, fetch_model
from sst.nn.pretrained import load_tokenizer
from sst.stable.spelling import Defuser, spellings
from sst.stable.units import Vocabulary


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
        named = self._chat.eos_token_id, _generation_eos(name), config.get("eos_token_id")
        listed = (ids if isinstance(ids, list) else [ids] for ids in named if ids is not None)
        self.eos = list(dict.fromkeys(i for ids in listed for i in ids if 0 <= i < len(spelt)))
        if not self.eos:
            raise ModelError(f"the model {name} names no EOS token")
        # A translation is one line. What a model writes on the next is a remark of its own.
        breaks = [i for i, text in enumerate(spelt) if text.lstrip(b" \r").startswith(b"\n")]
        self.ends = list(dict.fromkeys([*self.eos, *breaks]))
        one_line = [b"" if b"\n" in text or b"\r" in text else text for text in spelt]
        self._vocabulary = cache(partial(Vocabulary, one_line, self.ends, mute=True))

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


def _generation_eos(name: str) -> int | list[int] | None:
    path = fetch_model(name, weights=False) / "generation_config.json"
    try:
        found: int | list[int] | None = json.loads(path.read_bytes()).get("eos_token_id")
    except FileNotFoundError:
        return None
    except (OSError, ValueError, AttributeError) as error:
        raise ModelError(f"cannot read {path}: {error}") from None
    return found
