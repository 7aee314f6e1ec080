"""Crops of the labelled clips, which begin and end the ways that served windows do."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from sst.asr.qwen import features
from sst.asr.qwen.stream import ROLL, WINDOW
from sst.asr.qwen.tokens import QwenTokens
from sst.audio import SAMPLE_RATE
from sst.models.mel import HOP
from sst.runtime.ops import Array
from sst.stable.units import Piece, is_punctuation
from sst.train.asr.augment import non_speech
from sst.train.qwen.labelling import Labelled

_NOISE_SHARE, _ROLLED_SHARE, _FINISHED_SHARE, _AT_A_BREAK_SHARE = 0.03, 0.4, 0.2, 0.8
# In mel frames.
_WINDOW, _ROLL, _SHORTEST = WINDOW // HOP, ROLL // HOP, 24
_LEAD_IN, _CLOSING, _PAUSE = (5, 45), (30, 170), 40
_ROLL_ERROR = 2  # pieces by which a rolled window's text may miss the start of its audio
_GAIN = (-2.0, 0.3)  # decades of power


@dataclass(frozen=True)
class Example:
    blocks: list[Array]
    given: list[int]  # the start of the assistant's turn, which is forced
    wanted: list[int]  # the rest of it, before EOS


class ExampleMaker:
    def __init__(self, tokens: QwenTokens, data: Sequence[Labelled]) -> None:
        self._tokens, self._data = tokens, data
        self._mel = lru_cache(256)(lambda index: features.log_mel(data[index].clip.samples()))
        lengths = np.array([labelled.clip.frames for labelled in data])
        self._shares = lengths / lengths.sum()

    def make(self, rng: Generator) -> Example:
        index = int(rng.choice(len(self._data), p=self._shares))
        labelled = self._data[index]
        header = self._tokens.header(labelled.clip.language)
        if rng.random() < _NOISE_SHARE:
            sound = non_speech(round(rng.uniform(0.3, 3) * SAMPLE_RATE), rng)
            blocks = features.blocks(features.log_mel(sound))
            is_forced = rng.random() < 0.5
            return Example(
                blocks, header * is_forced, [] if is_forced else self._tokens.header(None)
            )

        mel, tokens = self._mel(index), labelled.tokens.tolist()
        pieces = self._tokens.vocabulary(labelled.clip.language).pieces(tokens)
        breaks = _breaks(pieces, labelled.spans)
        is_rolled = len(mel) > _ROLL + _SHORTEST and rng.random() < _ROLLED_SHARE
        start, first = _rolled(labelled, rng) if is_rolled else _opened(labelled, breaks, rng)
        stops = start + (_ROLL if is_rolled else _SHORTEST), min(start + _WINDOW, len(mel))
        stop, silence, count = _ending(labelled, pieces, breaks, stops, rng)
        heard = mel[max(start, 0) : stop] + np.float32(rng.uniform(*_GAIN))
        heard = np.pad(heard, ((max(-start, 0), silence), (0, 0)), constant_values=features.SILENCE)
        blocks, piece = features.blocks(np.maximum(heard, features.SILENCE)), pieces[first]
        if is_rolled:
            forced = min(pieces[min(first + _ROLL_ERROR, len(pieces) - 1)].stop, count)
            return Example(blocks, header + tokens[piece.first : forced], tokens[forced:count])
        opening = self._tokens.vocabulary(labelled.clip.language).text(
            tokens[piece.first : min(piece.stop, count)]
        )
        text = self._tokens.encode(opening.lstrip()) + tokens[piece.stop : count]
        return Example(blocks, [], header + text)


def _breaks(pieces: Sequence[Piece], spans: Array) -> list[int]:
    """The pieces before which a speaker might pause."""
    return [
        index
        for index in range(1, len(pieces))
        if is_punctuation(pieces[index - 1].text[-1:])
        or spans[index, 0] - spans[index - 1, 1] >= _PAUSE
    ]


def _opened(labelled: Labelled, breaks: Sequence[int], rng: Generator) -> tuple[int, int]:
    """The first frame and piece of a window that the VAD has opened."""
    first = int(rng.choice([0, *breaks]))
    start = int(labelled.spans[first, 0] - rng.integers(*_LEAD_IN))
    return max(start, labelled.spans[first - 1, 1]) if first else start, first


def _rolled(labelled: Labelled, rng: Generator) -> tuple[int, int]:
    """The same of a window that has lost its start, even in the middle of a word."""
    start = int(rng.integers(len(labelled.clip.pcm) // HOP - _ROLL))
    first = np.count_nonzero(labelled.spans.mean(1) < start)
    first += rng.integers(-_ROLL_ERROR, _ROLL_ERROR + 1)
    return start, int(np.clip(first, 0, len(labelled.spans) - 1))


def _ending(
    labelled: Labelled,
    pieces: Sequence[Piece],
    breaks: Sequence[int],
    stops: tuple[int, int],
    rng: Generator,
) -> tuple[int, int, int]:
    """A last frame within `stops`, the silence after it, and the tokens that are stable there."""
    earliest, latest = stops
    if rng.random() < _FINISHED_SHARE:
        starts = [*labelled.spans[:, 0], len(labelled.clip.pcm) // HOP]
        places = breaks if rng.random() < _AT_A_BREAK_SHARE else range(1, len(pieces))
        if near := [i for i in (*places, len(pieces)) if earliest <= starts[i] <= latest]:
            place = int(rng.choice(near))
            return starts[place], int(rng.integers(*_CLOSING)), pieces[place - 1].stop
    stop = int(rng.integers(earliest, max(latest, earliest) + 1))
    return stop, 0, int(np.count_nonzero(labelled.stable_at <= stop))
