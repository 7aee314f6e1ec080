"""The recordings of a training folder."""

import csv
import os
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, product, zip_longest
from pathlib import Path

from sst import languages, textfile
from sst.errors import InputError

MANIFEST = "manifest.tsv"
_VALIDATION_SHARE = 0.05
_MEDIA = {".aac", ".flac", ".m4a", ".mkv", ".mov", ".mp3", ".mp4", ".ogg", ".opus", ".wav", ".webm"}


@dataclass(frozen=True)
class Recording:
    path: Path
    speaker: str
    language: str
    text: str = ""


def find_recordings(folder: Path, language: str, seed: int) -> list[Recording]:
    """Ordered so that any start of the list has as many languages and voices as it can."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of recordings")
    found = _listed(folder, language) if (folder / MANIFEST).exists() else _loose(folder, language)
    recordings = list(found)
    if not recordings:
        raise InputError(f"{folder} holds no recordings")
    rng = random.Random(seed)
    by_language = _grouped(recordings, lambda recording: recording.language)
    return _in_turns([_mixed(alike, rng) for alike in by_language])


def split_by_speaker(
    recordings: Sequence[Recording], seed: int
) -> tuple[list[Recording], list[Recording]]:
    """For training and for validation. A language with few speakers gives none of them up."""
    rng, held_out = random.Random(seed), set()
    for alike in _grouped(recordings, lambda recording: recording.language):
        speakers = sorted({recording.speaker for recording in alike})
        held_out |= set(rng.sample(speakers, round(len(speakers) * _VALIDATION_SHARE)))
    return (
        [recording for recording in recordings if recording.speaker not in held_out],
        [recording for recording in recordings if recording.speaker in held_out],
    )


def _mixed(recordings: Sequence[Recording], rng: random.Random) -> list[Recording]:
    """Each folder keeps its share throughout, and within it the speakers take turns."""
    places: list[tuple[float, Recording]] = []
    for folder in _grouped(recordings, lambda recording: str(recording.path.parent)):
        speakers = _grouped(folder, lambda recording: recording.speaker)
        rng.shuffle(speakers)
        places += [(i / len(folder), recording) for i, recording in enumerate(_in_turns(speakers))]
    return [recording for _, recording in sorted(places, key=lambda place: place[0])]


def _grouped(
    recordings: Sequence[Recording], key: Callable[[Recording], str]
) -> list[list[Recording]]:
    return [list(group) for _, group in groupby(sorted(recordings, key=key), key)]


def _in_turns(groups: Sequence[Sequence[Recording]]) -> list[Recording]:
    return [recording for recording in chain.from_iterable(zip_longest(*groups)) if recording]


def _loose(folder: Path, language: str) -> Iterator[Recording]:
    """A subfolder is a speaker. A text file beside a recording is its transcript."""
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in _MEDIA:
            transcript = path.with_suffix(".txt")
            text = " ".join(textfile.read_lines(transcript)) if transcript.exists() else ""
            yield Recording(path, path.relative_to(folder).parts[0], language, text)


def _listed(folder: Path, language: str) -> Iterator[Recording]:
    manifest = folder / MANIFEST
    for number, entry in _entries(manifest):
        path = folder / entry.get("file", "")
        if not os.path.isfile(path):  # noqa: PTH113 (Path's raises for an overlong name)
            raise InputError(f"{manifest}, line {number}: there is no file {path}")
        spoken = languages.normalise(entry.get("language") or language)
        yield Recording(path, entry.get("speaker") or path.name, spoken, entry.get("text", ""))


def _entries(manifest: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The filled rows by line number. The header is the first row with a `file` cell."""
    lines = textfile.read_lines(manifest)
    for (start, line), separator in product(enumerate(lines, 1), "\t,;"):
        if "file" in (header := _cells(line.lower(), separator)):
            rows = enumerate((_cells(row, separator) for row in lines[start:]), start + 1)
            return ((n, dict(zip(header, cells, strict=False))) for n, cells in rows if any(cells))
    raise InputError(f"{manifest} needs a header row with a `file` column")


def _cells(line: str, separator: str) -> list[str]:
    if separator == "\t":  # a transcript may open a quotation that it never closes
        return [cell.strip().strip('"') for cell in line.split(separator)]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"{MANIFEST} has a row that cannot be read: {error}") from None
    return [cell.strip() for cell in cells]
