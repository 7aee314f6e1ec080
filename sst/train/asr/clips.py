"""Recordings loaded as clips of up to 30 s."""

import random
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.audio.decode import load
from sst.audio.vad import BLOCK, Vad
from sst.models.mel import FRAME
from sst.runtime.ops import Array
from sst.train.asr.recordings import Recording

_LONGEST = 29 * SAMPLE_RATE
_FULL_SCALE = 32767
_VOICED = 0.3  # VAD probability
_MARGIN = 11 * BLOCK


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
