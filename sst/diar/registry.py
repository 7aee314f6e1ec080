"""Stored voiceprints. They are personal data: a file each, for the owner's eyes only."""

import hashlib
import json
import logging
from datetime import UTC, datetime
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import numpy as np

from sst.diar.tracker import Voice
from sst.diar.voiceprints import Voiceprint, checked_name
from sst.errors import InputError

FORMAT = 1
MOST_VOICES = 1000

log = logging.getLogger(__name__)


class Stored(NamedTuple):
    id: str
    created: str
    print: Voiceprint


class Registry:
    def __init__(self, folder: str | Path) -> None:
        self._folder = Path(folder).expanduser()
        self._read: dict[tuple[Path, int], Stored | None] = {}

    @property
    def unreadable(self) -> int:
        """How many files the last call of `all` could not read."""
        return sum(stored is None for stored in self._read.values())

    def all(self) -> list[Stored]:
        """Every voiceprint. The folder is listed each time, as other processes may share it."""
        known, found = self._read, {}
        for path in self._folder.glob("*.json"):
            try:
                key = path, path.stat().st_mtime_ns
                found[key] = known[key] if key in known else _loaded(path)
            except FileNotFoundError:
                continue  # deleted meanwhile
        self._read = found
        return sorted(filter(None, found.values()), key=lambda stored: stored.print.name.casefold())

    def add(self, voiceprint: Voiceprint) -> Stored:
        """Stores a voiceprint, replacing any of the same name."""
        name, voice = voiceprint.name, voiceprint.voice
        path = self._folder / f"{hashlib.sha256(name.casefold().encode()).hexdigest()[:16]}.json"
        if not path.exists() and len(self.all()) >= MOST_VOICES:
            raise InputError(f"at most {MOST_VOICES} voices can be kept: delete one first")
        created = datetime.now(UTC).isoformat(timespec="seconds")
        form = {"format": FORMAT, "name": name, "created": created, "model": voiceprint.model}
        form |= {"seconds": round(voice.seconds, 1), "embedding": voice.centroid.tolist()}
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with NamedTemporaryFile("w", dir=self._folder, suffix=".partial", delete=False) as file:
                json.dump(form, file)
            Path(file.name).replace(path)
        except OSError as error:
            raise InputError(f"cannot keep a voice in {self._folder}: {error.strerror}") from None
        return Stored(path.stem, created, voiceprint)

    def delete(self, voice_id: str) -> bool:
        """Returns whether there was such a voice."""
        paths = [path for path in self._folder.glob("*.json") if path.stem == voice_id]
        for path in paths:
            path.unlink(missing_ok=True)
        self._read = {}
        return bool(paths)


def _loaded(path: Path) -> Stored | None:
    """Reads one file. A bad one is logged and gives None, so that it ends no meeting."""
    try:
        form = json.loads(path.read_bytes())
        if form["format"] > FORMAT:
            raise ValueError("it needs a newer version of sst")
        voice = Voice(np.array(form["embedding"], np.float32).ravel(), float(form["seconds"]))
        known = Voiceprint(checked_name(form["name"]), str(form["model"]), voice)
        return Stored(path.stem, str(form["created"]), known)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        log.warning("The voiceprint %s cannot be read, and is left out: %r", path, error)
        return None
