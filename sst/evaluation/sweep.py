"""`--sweep KEY=A,B,C`: the settings to try."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from sst.config import Settings
from sst.errors import ConfigError

MAX_POINTS = 200


@dataclass(frozen=True)
class Point:
    """One set of settings, and the swept values that tell it from the others."""

    values: dict[str, str]
    settings: Settings

    @property
    def label(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.values.items()) or "default"

    @property
    def folder(self) -> str:
        name = self.label.replace(" ", ",")
        safe = re.sub(r"[^A-Za-z0-9.,=_-]", "_", name)[:100]
        return safe if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def points(sweeps: Sequence[str], settings_with: Callable[[list[str]], Settings]) -> list[Point]:
    """Every combination. All are checked here, so that a slip does not surface an hour in."""
    axes: dict[str, list[str]] = {}
    for sweep in sweeps:
        key, _, listed = (part.strip() for part in sweep.partition("="))
        values = [value.strip() for value in listed.split(",") if value.strip()]
        if not key or not values:
            raise ConfigError(f"{sweep!r} is not KEY=A,B,C, as in mt.tau=0,0.3,0.6")
        axes[key] = list(dict.fromkeys([*axes.get(key, []), *values]))
    if (count := prod(map(len, axes.values()))) > MAX_POINTS:
        raise ConfigError(f"the sweep has {count} points, over the limit of {MAX_POINTS}")
    combinations = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
    return [
        Point(chosen, settings_with([f"{key}={value}" for key, value in chosen.items()]))
        for chosen in combinations
    ]
