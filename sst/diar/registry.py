"""Stored voiceprints. They are personal data: a file each, for the owner's eyes only."""

import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import numpy as np

from sst.diar.tracker import Voice
from sst.diar.voiceprints import Voiceprint
from sst.errors import InputError

FORMAT = 1
MOST_VOICES = 1000


class Stored(NamedTuple):
    id: str
    created: str
    print: Voiceprint


class Registry:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[tuple[Path, int], Stored] = {}

    def all(self) -> list[Stored]:
        """Another process may share the folder, so it is looked at each time."""
        found = {}
        for path in self._folder.glob("*.json"):
            try:
                key = path, path.stat().st_mtime_ns
                found[key] = self._read.get(key) or _loaded(path)
            except FileNotFoundError:
                continue  # deleted meanwhile
        self._read = found
        return sorted(found.values(), key=lambda stored: stored.print.name.casefold())

    def add(self, voiceprint: Voiceprint) -> Stored:
        """It replaces an earlier one of that name."""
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
        return _loaded(path)

    def delete(self, voice_id: str) -> bool:
        """Gives whether there was such a voice."""
        paths = [path for path in self._folder.glob("*.json") if path.stem == voice_id]
        for path in paths:
            path.unlink(missing_ok=True)
        self._read = {}
        return bool(paths)


def _loaded(path: Path) -> Stored:
    try:
        form = json.loads(path.read_bytes())
        if form["format"] > FORMAT:
            raise ValueError("it needs a newer version of sst")
        voice = Voice(np.array(form["embedding"], np.float32), float(form["seconds"]))
        return Stored(path.stem, form["created"], Voiceprint(form["name"], form["model"], voice))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"cannot read the voiceprint {path}: {error}") from None
