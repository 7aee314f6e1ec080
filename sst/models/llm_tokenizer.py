"""An LLM's tokenizer and chat template, read without transformers, as a remote model needs."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import Template, TemplateError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from sst.errors import ModelError, needs_extra
from sst.models.hub import fetch_model, read_json, reading
from sst.stable.vocabulary import SpecialTokenEscaper

_NAMED_TOKENS = ("bos_token", "eos_token", "unk_token", "pad_token")
# How Qwen cuts text before BPE. Its original checkpoints leave this to the reader.
_QWEN_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


class LlmTokenizer:
    def __init__(self, name: str) -> None:
        self.name, folder = name, fetch_model(name, weights=False)
        files = (folder / "special_tokens_map.json", folder / "tokenizer_config.json")
        config = {key: x for file in files if file.exists() for key, x in read_json(file).items()}
        with reading(name):
            self.named = {
                key: token if isinstance(token, str) else token["content"]
                for key in _NAMED_TOKENS
                if (token := config.get(key))
            }
            self.tokenizer = _read_tokenizer(name, folder, config)
            _add_tokens(self.tokenizer, config.get("added_tokens_decoder", {}))
            self.template = _read_template(folder, config)
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.as_text = SpecialTokenEscaper(self.tokenizer)

    def encode(self, text: str) -> list[int]:
        """The tokens of a user's text. Nothing in it becomes a control token."""
        return self.encode_prompt(self.as_text(text))

    def encode_prompt(self, prompt: str) -> list[int]:
        """The tokens of a prompt, in which control tokens are spelt out."""
        return list(self.tokenizer.encode(prompt, add_special_tokens=False).ids)

    def chat(self, messages: Sequence[Mapping[str, str]]) -> list[int]:
        """A chat's tokens, up to where the assistant's next turn begins."""
        turns = [{**message, "content": self.as_text(message["content"])} for message in messages]
        try:
            text = self._compiled_template.render(messages=turns, **self.named)
        except Exception as error:  # a template may raise anything
            raise ModelError(f"the chat template of {self.name} fails: {error}") from None
        return self.encode_prompt(text)

    @cached_property
    def _compiled_template(self) -> Template:
        """It gets the names that Hugging Face defines. It is a stranger's code, so in a sandbox."""
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols, _GenerationTag]
        )
        environment.filters["tojson"] = lambda x, **options: json.dumps(
            x, **{"ensure_ascii": False, **options}
        )
        environment.globals |= {
            "add_generation_prompt": True,
            "enable_thinking": False,
            "tools": None,
            "documents": None,
            "raise_exception": _raise_template_error,
            "strftime_now": lambda form: datetime.now().strftime(form),
            "dict": lambda *pairs, **items: dict(*pairs, **items),  # without the class's methods
            "namespace": _PublicNamespace,
        }
        return environment.from_string(self.template)


def _read_tokenizer(name: str, folder: Path, config: Mapping[str, Any]) -> Tokenizer:
    if (folder / "tokenizer.json").exists():
        return Tokenizer.from_file(str(folder / "tokenizer.json"))
    if config.get("tokenizer_class") != "Qwen2Tokenizer":
        with needs_extra("torch", f"{name} has no tokenizer.json, and making one"):
            from transformers import AutoTokenizer
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer
    bpe = models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt"))
    tokenizer = Tokenizer(bpe)
    tokenizer.normalizer, tokenizer.decoder = normalizers.NFC(), decoders.ByteLevel()
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    split = pre_tokenizers.Split(Regex(_QWEN_SPLIT), "isolated")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([split, to_bytes])
    return tokenizer


def _add_tokens(tokenizer: Tokenizer, listed: Mapping[str, Mapping[str, Any]]) -> None:
    """Add the control tokens that only tokenizer_config.json lists."""
    known = tokenizer.get_added_tokens_decoder()
    for index in sorted(set(map(int, listed)) - known.keys()):
        token = AddedToken(**listed[str(index)])
        tokenizer.add_tokens([token])
        if tokenizer.token_to_id(token.content) != index:
            raise ValueError(f"its vocabulary leaves no place {index} for {token.content}")


def _read_template(folder: Path, config: Mapping[str, Any]) -> str:
    if (folder / "chat_template.jinja").exists():
        return (folder / "chat_template.jinja").read_text("utf-8")
    template = config.get("chat_template") or ""
    if isinstance(template, list):  # several, by name
        template = {entry["name"]: entry["template"] for entry in template}["default"]
    return str(template)


def _raise_template_error(message: str) -> NoReturn:
    raise TemplateError(message)


class _GenerationTag(Extension):
    """`{% generation %}` marks the assistant's text for training. Here it only renders its body."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


class _PublicNamespace(Namespace):
    """A template cannot give it special methods, which Python would call outside the sandbox."""

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("__") and name != "__class__":
            raise AttributeError(name)
        return super().__getattribute__(name)
