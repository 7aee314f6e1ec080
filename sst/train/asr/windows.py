"""Stretches of labelled speech that start as served windows do: after a pause, or at a word."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from sst.audio import Samples
from sst.models.mel import FRAME
from sst.models.whisper import CUT_MARGIN_FRAMES, WhisperModel
from sst.runtime.ops import Array
from sst.stable.units import is_punctuation
from sst.train.asr import augment
from sst.train.asr.labelling import Transcribed
from sst.train.teacher import Taught

_NON_SPEECH_SHARE = 0.03
_LEAD_IN_FRAMES = 20
_OVERHANG_FRAMES = 50  # of silence, at most, after a clip's end


@dataclass(frozen=True)
class Window:
    samples: Samples
    prompt: list[int]
    taught: Taught  # without its EOS
    spans: Array  # for each token, the first and last frame of its word


@dataclass(frozen=True)
class _Timed:
    source: Transcribed
    spans: Array
    words: list[int]  # the tokens that start one
    sentences: list[int]


class WindowMaker:
    def __init__(self, model: WhisperModel, data: Sequence[Transcribed]) -> None:
        self._model = model
        self._clips = [_timed(model, transcribed) for transcribed in data]

    def draw(self, frames: int, mid_speech: bool, rng: Generator) -> Window:
        timed, other = (self._clips[index] for index in rng.integers(len(self._clips), size=2))
        clip, taught = timed.source.clip, timed.source.taught[:-1]
        prompt = self._model.prompt(clip.language)
        if not mid_speech and rng.random() < _NON_SPEECH_SHARE:
            sound = augment.non_speech(frames * FRAME, rng)
            return Window(sound, prompt, taught[:0], timed.spans[:0])

        speed = rng.uniform(0.9, 1.2) if rng.random() < 0.4 else 1.0
        latest = clip.frames + _OVERHANG_FRAMES - frames * speed
        starts = timed.words if mid_speech else timed.sentences
        first = rng.choice([token for token in starts if timed.spans[token, 0] <= latest] or [0])
        cut = begin = timed.spans[first, 0] - CUT_MARGIN_FRAMES
        if not mid_speech:
            begin -= rng.integers(4, _LEAD_IN_FRAMES)
            cut = min(cut, timed.spans[first - 1, 1] + 12) if first else 0
        speech = np.zeros(round(frames * speed + 1) * FRAME, np.float32)
        cut = max(cut, begin, 0)
        heard = clip.samples()[cut * FRAME : begin * FRAME + len(speech)]
        speech[(cut - begin) * FRAME :][: len(heard)] = heard
        speech = augment.at_speed(speech, speed)[: frames * FRAME]
        samples = augment.degrade(speech, other.source.clip.samples(), rng)
        return Window(samples, prompt, taught[first:], (timed.spans[first:] - begin) / speed)


def _timed(model: WhisperModel, source: Transcribed) -> _Timed:
    vocabulary, tokens = model.vocabulary(source.clip.language), source.taught.tokens[:-1]
    pieces = vocabulary.pieces(tokens)
    spans = source.spans[:-1].copy()
    for piece in pieces:
        last = piece.first + vocabulary.spoken_length(tokens[piece.first : piece.stop]) - 1
        spans[piece.first : piece.stop] = spans[piece.first, 0], spans[last, 1]
    sentences = [
        piece.first
        for before, piece in pairwise(pieces)
        if is_punctuation(before.text[-1:]) and not piece.text.lstrip()[:1].islower()
    ]
    return _Timed(source, spans, [piece.first for piece in pieces], [0, *sentences])
