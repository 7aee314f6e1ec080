"""How each family of models is told which pair of languages to translate."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from langcodes import Language

from sst import languages
from sst.errors import ConfigError
from sst.models.t5 import task_prefix
from sst.mt.ct2.model import Ct2Model


class Task(NamedTuple):
    """The tokens that begin the source and the translation."""

    source: list[str]
    target: list[str]


def _marian(model: Ct2Model, source: str, target: str) -> Task:
    """A model with several targets has a tag for each, such as `>>fr<<` or `>>cmn_Hans<<`."""
    _check_declared(model, "source_lang", source)
    tags = [piece for piece in model.pieces if piece.startswith(">>") and piece.endswith("<<")]
    language = Language.get(target).maximize()
    long = "cmn" if target == "zh" else language.to_alpha3()
    for name in (f"{long}_{language.script}", long, target):
        if f">>{name}<<" in tags:
            return Task([f">>{name}<<"], [])
    if not _check_declared(model, "target_lang", target) and tags:
        raise _lacks(model, target)
    return Task([], [])


def _m2m_100(model: Ct2Model, source: str, target: str) -> Task:
    for language in (source, target):
        if f"__{language}__" not in model.pieces:
            raise _lacks(model, language)
    return Task([f"__{source}__"], [f"__{target}__"])


def _t5(model: Ct2Model, source: str, target: str) -> Task:
    return Task(model.split(task_prefix(source, target).strip()), [])


TASKS: dict[str, Callable[[Ct2Model, str, str], Task]] = {
    "marian": _marian,
    "m2m_100": _m2m_100,
    "t5": _t5,
}


def _check_declared(model: Ct2Model, key: str, language: str) -> bool:
    """Whether the tokenizer names this language. Some name none, or a group; another is refused."""
    declared = None
    with suppress(OSError, ValueError):  # ConfigError is one
        config = json.loads((model.folder / "tokenizer_config.json").read_bytes())
        declared = languages.normalise(str(config.get(key) or "").replace("_", " "))
    if declared not in (None, language):
        way = "from" if key == "source_lang" else "into"
        raise ConfigError(
            f"{model.name} translates {way} {languages.english_name(declared)}, not "
            f"{languages.english_name(language)}; mt.models names a model for each pair"
        )
    return declared is not None


def _lacks(model: Ct2Model, language: str) -> ConfigError:
    return ConfigError(f"{model.name} has no tag for {languages.english_name(language)}")
