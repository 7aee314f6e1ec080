"""Typed settings, from a latency preset, a TOML file and `KEY=VALUE` overrides."""

import tomllib
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from sst.config.captions import CaptionSettings
from sst.config.cascade import PRESETS, AsrSettings, EndpointSettings, Latency, MtSettings
from sst.config.section import ANY_CASE, Section
from sst.config.server import ServerSettings
from sst.config.speakers import SpeakerSettings
from sst.errors import ConfigError, InputError
from sst.textfile import read_lines


class Settings(Section):
    latency: Latency = "balanced"
    device: Annotated[Literal["auto", "cpu", "cuda"], ANY_CASE] = "auto"
    threads: int = Field(0, ge=0, le=256, description="threads for one model call; 0 chooses")
    asr: AsrSettings = AsrSettings()
    mt: MtSettings = MtSettings()
    endpoint: EndpointSettings = EndpointSettings()
    speakers: SpeakerSettings = SpeakerSettings()
    server: ServerSettings = ServerSettings()
    captions: CaptionSettings = CaptionSettings()

    def with_latency(self, latency: str) -> "Settings":
        """These settings with another preset's values in place of the ones that presets decide."""
        if latency == self.latency:
            return self
        values = self.model_dump(exclude_unset=True)
        for preset in PRESETS.values():
            for section, keys in preset.items():
                for key in keys:
                    values.get(section, {}).pop(key, None)
        return _validated({**values, "latency": latency})

    @model_validator(mode="wrap")
    @classmethod
    def _fill_from_preset(cls, values: Any, validate: Callable[[Any], Self]) -> Self:
        """A preset's values do not count as set: see `DecodingSettings.with_defaults`."""
        if not isinstance(values, Mapping):
            return validate(values)
        presets: Mapping[Any, dict[str, dict[str, Any]]] = PRESETS
        filled, borrowed = dict(values), {}
        for name, keys in presets.get(str(values.get("latency", "balanced")).lower(), {}).items():
            if isinstance(given := values.get(name, {}), Mapping):
                filled[name], borrowed[name] = {**keys, **given}, keys.keys() - given.keys()
        settings = validate(filled)
        for name, unset in borrowed.items():
            getattr(settings, name).model_fields_set.difference_update(unset)
        return settings


def load_settings(
    file: str | Path | None = None, overrides: Mapping[str, Any] | Iterable[str] = ()
) -> Settings:
    """Settings from `file`, then `overrides`: a mapping of dotted keys, or `KEY=VALUE` strings."""
    values = {} if file is None else _read(file)
    pairs = overrides.items() if isinstance(overrides, Mapping) else map(_split, overrides)
    for key, value in pairs:
        *sections, name = key.split(".")
        place = values
        for section in sections:
            place = place.setdefault(section, {})
            if not isinstance(place, dict):
                raise ConfigError(f"cannot set {key!r}: {section!r} holds a value, not a section")
        place[name] = dict(value) if isinstance(value, Mapping) else value
    return _validated(values)


def _read(file: str | Path) -> dict[str, Any]:
    try:
        return _toml("\n".join(read_lines(file)) + "\n")
    except InputError as error:
        raise ConfigError(str(error)) from None
    except ConfigError as error:
        raise ConfigError(f"{file} is not valid TOML: {error}") from None


def _toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(str(error)) from None
    except (RecursionError, ValueError):
        raise ConfigError("nested too deeply, or a number too long") from None


def _split(override: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in override.partition("="))
    if not key or not equals:
        raise ConfigError(f"{override!r} is not KEY=VALUE, as in mt.tau=0.5")
    if not value.startswith(("[", '"')):
        return key, value  # pydantic reads numbers and booleans from plain text
    try:
        return key, _toml(f"value = {value}")["value"]
    except ConfigError:
        raise ConfigError(f"bad value {value} for {key}: not a TOML list or string") from None


def _validated(values: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise ConfigError(_explain(error.errors()[0])) from None


def _explain(problem: Mapping[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"]))
    value = problem["input"]
    if problem["type"] == "extra_forbidden":
        while isinstance(value, dict) and value:
            name, value = next(iter(value.items()))
            key += f".{name}"
        return f"unknown setting {key!r}{_suggestion(key)}"
    if problem["type"] == "model_type":
        example = next(name for name in setting_keys() if name.startswith(f"{key}."))
        return f"{key!r} is a section: set one of its keys, such as {example}"
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    shown = "" if key.endswith(("url", "api_key")) else f" {value!r}"  # either may hold a password
    return f"bad value{shown} for {key}: {reason}" if key else f"bad settings: {reason}"


def _suggestion(unknown: str) -> str:
    known = setting_keys()
    spelt = unknown.lower().replace("-", "_")
    nearest = get_close_matches(spelt, known, n=1, cutoff=0.85)
    in_another_section = [key for key in known if key.split(".")[-1] == spelt.split(".")[-1]]
    candidates = nearest or in_another_section or get_close_matches(spelt, known, n=1)
    return f"; did you mean {' or '.join(map(repr, candidates))}?" if candidates else ""


def setting_keys(section: type[BaseModel] = Settings) -> list[str]:
    """Every setting's dotted key."""
    keys = []
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            keys += [f"{name}.{key}" for key in setting_keys(type(field.default))]
        else:
            keys.append(name)
    return keys
