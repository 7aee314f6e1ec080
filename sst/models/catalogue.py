"""The models that sst knows of, and which of them to try for a language and a device."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

from sst.config import PolicyName, Section
from sst.errors import ConfigError
from sst.languages import english_name


class Entry(Section):
    """`models.toml` explains the fields."""

    name: str
    size_mb: int
    licence: str
    terms: str = ""
    short_name: str = ""
    policy: PolicyName
    real_weights: bool = False
    devices: tuple[Literal["cpu", "cuda"], ...] = ()
    languages: tuple[str, ...] = ()


class RecogniserEntry(Entry):
    not_chosen_for: tuple[str, ...] = ()
    work: float = 0
    smaller: str = ""

    def hears(self, language: str | None) -> bool:
        return not self.languages or language in self.languages


class TranslatorEntry(Entry):
    pairs: tuple[str, ...] = ()

    def translates(self, source: str, target: str) -> bool:
        return f"{source}-{target}" in self.pairs or (
            source != target and source in self.languages and target in self.languages
        )


class Catalogue(Section):
    format: Literal[1]
    recognisers: tuple[RecogniserEntry, ...]
    translators: tuple[TranslatorEntry, ...]

    @property
    def entries(self) -> tuple[Entry, ...]:
        return *self.recognisers, *self.translators


@cache
def load() -> Catalogue:
    return Catalogue(**tomllib.loads(Path(__file__).with_name("models.toml").read_text("utf-8")))


def recognisers_for(language: str | None, device: str) -> tuple[str, ...]:
    """The best first. With no language, those that are not limited to some."""
    return tuple(
        entry.name
        for entry in load().recognisers
        if device in entry.devices
        and entry.hears(language)
        and language not in entry.not_chosen_for
    )


def sizes_from(model: str) -> list[RecogniserEntry]:
    """The recogniser with that hub name and its ever smaller sizes; none if it is not listed."""
    entry = next((entry for entry in load().recognisers if entry.name == model), None)
    return [entry, *sizes_from(entry.smaller)] if entry else []


def translators_for(source: str, target: str, device: str) -> tuple[str, ...]:
    """The best first, and at least one."""
    able = [entry for entry in load().translators if entry.translates(source, target)]
    if names := tuple(entry.name for entry in able if device in entry.devices):
        return names
    elsewhere = f"; {able[-1].name} does, but is made for a GPU" if able else ""
    raise ConfigError(
        f"no model translates {english_name(source)} ({source}) to {english_name(target)} "
        f"({target}){elsewhere}. `sst models` lists the pairs, and "
        f"mt.models.{source}-{target} names a model for this one"
    )


def find(model: str) -> Entry | None:
    """The entry for a hub name, or for a folder that is named after the model."""
    wanted = Path(model).name.lower()
    return next((e for e in load().entries if Path(e.name).name.lower() == wanted), None)


def is_called(model: str, short_name: str) -> bool:
    """Folders above the model's own do not count, but for the one that the hub's cache names."""
    path = Path(model).expanduser()
    path = path.resolve() if path.is_dir() else path
    name = path.parents[1].name if path.parent.name == "snapshots" else path.name
    return short_name.lower() in f"{name} {Path(model).name}".lower()


def terms_of(model: str) -> str | None:
    """What whoever chooses this model, or a copy of it in any format, must be told."""
    for entry in load().entries:
        if entry.short_name and is_called(model, entry.short_name):
            return f"{entry.name} is under the {entry.licence}. {entry.terms}"
    return None
