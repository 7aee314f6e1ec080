"""Recordings packed into clips of up to 30 s, so that the teacher encodes little padding."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.audio.decode import load
from sst.models.mel import FRAME
from sst.runtime.ops import Array
from sst.train.asr.recordings import Recording

_LONGEST = 29 * SAMPLE_RATE
_FULL_SCALE = 32767


@dataclass(frozen=True)
class Clip:
    pcm: Array  # 16 bits, to halve the memory that hours of speech take
    language: str
    text: str  # empty unless all of the clip has a transcript
    speakers: frozenset[str]

    @property
    def frames(self) -> int:
        return len(self.pcm) // FRAME

    def samples(self) -> Samples:
        return np.divide(self.pcm, _FULL_SCALE, dtype=np.float32)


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
        pcm = (part * (0.7 * _FULL_SCALE / max(np.abs(part).max(), 1e-4))).astype(np.int16)
        yield Clip(pcm, recording.language, text, frozenset([recording.speaker]))
