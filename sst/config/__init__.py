"""Typed settings, from a latency preset, a TOML file and `KEY=VALUE` overrides."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, model_validator

from sst.config.cascade import PRESETS, AsrSettings, EndpointSettings, Latency, MtSettings
from sst.config.section import Section
from sst.config.server import ServerSettings
from sst.errors import ConfigError


class Settings(Section):
    latency: Latency = "balanced"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: int = Field(0, ge=0, le=256, description="threads for one model call; 0 chooses")
    asr: AsrSettings = AsrSettings()
    mt: MtSettings = MtSettings()
    endpoint: EndpointSettings = EndpointSettings()
    server: ServerSettings = ServerSettings()

    def with_latency(self, latency: str) -> "Settings":
        """These settings with another preset's values in place of the ones that presets decide."""
        if latency == self.latency:
            return self
        values = self.model_dump()
        for preset in PRESETS.values():
            for section, keys in preset.items():
                for key in keys:
                    values[section].pop(key, None)
        return _validated({**values, "latency": latency})

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, values: dict[str, Any]) -> dict[str, Any]:
        preset = PRESETS.get(values.get("latency", "balanced"), {})
        return {**values, **{name: {**keys, **values.get(name, {})} for name, keys in preset.items()}}


def load_settings(
    file: str | Path | None = None, overrides: Mapping[str, Any] | Iterable[str] = ()
) -> Settings:
    """Settings from `file`, then `overrides`: a mapping of dotted keys, or `KEY=VALUE` strings."""
    values: dict[str, Any] = tomllib.loads(Path(file).read_text("utf-8-sig")) if file else {}
    pairs = overrides.items() if isinstance(overrides, Mapping) else (o.split("=", 1) for o in overrides)
    for key, value in pairs:
        *sections, name = key.split(".")
        place = values
        for section in sections:
            place = place.setdefault(section, {})
        place[name] = value
    return _validated(values)


def _validated(values: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise ConfigError(str(error)) from None
