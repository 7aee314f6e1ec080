"""The settings of a training run. They are written to the adapter's card."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Recipe:
    model: str
    teacher: str
    steps: int
    rank: int
    seed: int

    def card(self, job: "Job", data: Mapping[str, Any]) -> dict[str, Any]:
        return {"base": self.model, "settings": asdict(self), "data": data, "credit": job.credit}


@dataclass(frozen=True, kw_only=True)
class AsrRecipe(Recipe):
    language: str
    hours: float
    weights: dict[str, float] = field(default_factory=dict)  # of folders, by name
    drills: int = 0  # synthetic utterances
    teachers: dict[str, str] = field(default_factory=dict)  # in place of `teacher`, by language


@dataclass(frozen=True, kw_only=True)
class MtRecipe(Recipe):
    source: str
    target: str
    sentences: int
    whole_share: float


@dataclass(frozen=True)
class Job:
    """What does not change the result."""

    out: Path
    cache: Path
    device: str
    credit: str
