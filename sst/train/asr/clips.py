"""The recordings of a training folder, and loading them as clips of up to 30 s."""

import csv
import os
import random
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, product, zip_longest
from pathlib import Path

import numpy as np

from sst import languages, textfile
from sst.audio import SAMPLE_RATE, Samples
from sst.audio.decode import load
from sst.audio.vad import BLOCK, Vad
from sst.errors import InputError
from sst.models.mel import FRAME
from sst.runtime.ops import Array

MANIFEST = "manifest.tsv"
_VALIDATION_SHARE = 0.05
_MEDIA = {".aac", ".flac", ".m4a", ".mkv", ".mov", ".mp3", ".mp4", ".ogg", ".opus", ".wav", ".webm"}
_LONGEST = 29 * SAMPLE_RATE
_FULL_SCALE = 32767
_VOICED = 0.3  # VAD probability
_MARGIN = 11 * BLOCK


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


@dataclass(frozen=True)
class Clip:
    pcm: Array  # 16 bits, to halve the memory that hours of speech take
    language: str
    text: str  # empty unless all of the clip has a transcript
    speakers: frozenset[str]
    is_scripted: bool = False  # the text is exact and is the label, as for synthetic speech

    @classmethod
    def of(cls, samples: Samples, language: str, text: str, speaker: str) -> "Clip":
        pcm = (samples * (0.7 * _FULL_SCALE / max(np.abs(samples).max(), 1e-4))).astype(np.int16)
        return cls(pcm, language, text, frozenset([speaker]))

    @property
    def frames(self) -> int:
        return len(self.pcm) // FRAME

    def samples(self) -> Samples:
        return np.divide(self.pcm, _FULL_SCALE, dtype=np.float32)


def select(
    recordings: Sequence[Recording], hours: float, weights: Mapping[str, float]
) -> list[Clip]:
    """`hours` of speech, an utterance a clip.

    A folder's share of the time grows with the square root of its number of recordings, so that
    a small language is not drowned by a large one. `weights` multiplies the shares by folder name.
    """
    folders: dict[Path, deque[Recording]] = {}
    for recording in recordings:
        folders.setdefault(recording.path.parent, deque()).append(recording)
    shares = {path: weights.get(path.name, 1) * len(left) ** 0.5 for path, left in folders.items()}
    taken, clips = dict.fromkeys(folders, 0), []
    while sum(taken.values()) < hours * 3600 * SAMPLE_RATE:
        if not (unfinished := [path for path in folders if folders[path] and shares[path]]):
            break
        folder = min(unfinished, key=lambda path: taken[path] / shares[path])
        for clip in map(_trimmed, _parts(folders[folder].popleft())):
            clips.append(clip)
            taken[folder] += len(clip.pcm)
    return clips


def pack(recordings: Sequence[Recording], hours: float, seed: int) -> list[Clip]:
    """The first `hours` of the recordings. A clip joins those of one language and folder."""
    rng = random.Random(seed)
    clips: list[Clip] = []
    rooms: dict[tuple[str, str], list[int]] = {}
    left = hours * 3600 * SAMPLE_RATE
    for recording in recordings:
        if left <= 0:
            break
        open_clips = rooms.setdefault((recording.language, str(recording.path.parent)), [])
        for part in _parts(recording):
            left -= len(part.pcm)
            gap = np.zeros(round(rng.uniform(0.05, 0.6) * SAMPLE_RATE), np.int16)
            fit = _LONGEST - len(gap) - len(part.pcm)
            index = next((i for i in open_clips if len(clips[i].pcm) <= fit), None)
            if index is None:
                open_clips.append(len(clips))
                clips.append(part)
            else:
                clips[index] = _joined(clips[index], gap, part)
    return clips


def summary(clips: Sequence[Clip]) -> dict[str, object]:
    """For the card."""
    minutes = {
        language: sum(len(c.pcm) for c in clips if c.language == language) / SAMPLE_RATE / 60
        for language in sorted({clip.language for clip in clips})
    }
    return {
        "minutes": {language: round(total, 1) for language, total in minutes.items()},
        "speakers": len({speaker for clip in clips for speaker in clip.speakers}),
    }


def _joined(first: Clip, gap: Array, second: Clip) -> Clip:
    text = f"{first.text} {second.text}" if first.text and second.text else ""
    pcm = np.concatenate([first.pcm, gap, second.pcm])
    return Clip(pcm, first.language, text, first.speakers | second.speakers)


def _parts(recording: Recording) -> Iterator[Clip]:
    """A long recording is cut at its quietest moments; its transcript then fits no part."""
    samples = load(recording.path)
    text = recording.text if len(samples) <= _LONGEST else ""
    while len(samples):
        cut = len(samples)
        if cut > _LONGEST:
            tenth = SAMPLE_RATE // 10
            start = _LONGEST - 8 * SAMPLE_RATE
            power = np.square(samples[start:_LONGEST]).reshape(-1, tenth).sum(1)
            cut = start + int(power.argmin()) * tenth + tenth // 2
        part, samples = samples[:cut], samples[cut:]
        yield Clip.of(part, recording.language, text, recording.speaker)


def _trimmed(clip: Clip) -> Clip:
    """Without the long silence before and after the speech, which a served window never has."""
    samples, vad = clip.samples(), Vad()
    starts = range(0, len(samples) - BLOCK + 1, BLOCK)
    voiced = [at for at in starts if vad.probability(samples[at : at + BLOCK]) >= _VOICED]
    if not voiced:
        return clip
    return replace(clip, pcm=clip.pcm[max(voiced[0] - _MARGIN, 0) : voiced[-1] + _MARGIN])
