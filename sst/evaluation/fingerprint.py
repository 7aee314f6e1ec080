"""Digests that tell whether a saved log is still what a new run would write."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from sst.config import Settings

_PACKAGE = Path(__file__).parents[1]
_DECIDES_EVENTS = (
    "adapters",
    "asr",
    "audio",
    "cascade",
    "models",
    "diar",
    "mt",
    "runtime",
    "remote",
    "stable",
)


def digest(*values: Any) -> str:
    """Of anything that JSON can spell."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def of_files(places: Iterable[Path]) -> str:
    """Of the contents of these files, and of all the files in these folders."""
    digests = []
    for place in places:
        for path in [place, *sorted(place.rglob("*"))]:
            if path.is_file() and "__pycache__" not in path.parts:
                with path.open("rb") as file:
                    digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(digests)


@cache
def of_cascade() -> str:
    """Of the installed code and the shipped adapters."""
    return of_files(_PACKAGE / name for name in _DECIDES_EVENTS)


def of_system(settings: Settings) -> str:
    """Training an adapter further changes its files, but not the setting that names it."""
    named = [name for stage in (settings.asr, settings.mt) for name in (stage.model, stage.adapter)]
    named += settings.mt.models.values()
    named += settings.speakers.models, settings.speakers.voices, settings.speakers.registry
    chosen = settings.model_dump(mode="json", exclude={"server"})
    return digest(chosen, of_cascade(), of_files(Path(name) for name in named if name))
