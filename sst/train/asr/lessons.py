"""Batches for the recogniser: windows that grow step by step through the caches, as served."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from sst.models.mel import FRAME, log_mel, normalise
from sst.models.whisper import LOOKAHEAD_FRAMES, WhisperModel
from sst.runtime.ops import Array
from sst.train.asr.windows import Window, WindowMaker
from sst.train.loop import Lesson
from sst.train.losses import gate_loss, mark
from sst.train.student import Student
from sst.train.teacher import Taught

_BATCH = 8
_INTERLEAVED = 4  # groups of windows that take turns, so that successive batches differ
_STEPS = (12, 16, 16, 20, 24, 24, 32, 32, 48, 64)  # frames
_WHOLE_SHARE, _MID_SPEECH_SHARE = 0.4, 0.22  # of the groups
_WHOLE_FRAMES = 1300  # in a batch of windows that are encoded in one step
_AUDIBLE_FRAMES = 6  # after its estimated start, from which a word is asked for
_RECENT_FRAMES = 70  # words that ended longer ago have been taught at earlier steps
_OVERDUE_FRAMES = 60  # after its end, from which waiting makes a word no clearer
_GUESS_WEIGHT = 0.2  # of a word that has not ended, which the gate holds back anyway


@dataclass(frozen=True)
class _Asked:
    """The positions of one window that one step teaches."""

    forced: list[int]
    first: int
    taught: Taught
    age: Array  # frames since each token's word ended


def lessons(
    student: Student, model: WhisperModel, maker: WindowMaker, seed: int
) -> Iterator[Lesson]:
    rng = np.random.default_rng(seed)
    groups: list[Iterator[Lesson]] = [iter(())] * _INTERLEAVED
    while True:
        for index in range(_INTERLEAVED):
            while (lesson := next(groups[index], None)) is None:
                groups[index] = _group(student, model, *_plan(maker, rng))
            yield lesson


def _plan(maker: WindowMaker, rng: Generator) -> tuple[list[Window], list[int], int]:
    """Windows of one length, the frames heard after each step, and those whose words are forced."""
    kind = rng.random()
    if kind < _WHOLE_SHARE:
        frames = round(np.exp(rng.uniform(np.log(150), np.log(_WHOLE_FRAMES))))
        return [maker.draw(frames, False, rng) for _ in range(_WHOLE_FRAMES // frames)], [frames], 0
    mid_speech = kind > 1 - _MID_SPEECH_SHARE
    heard = [int(rng.integers(100, 220) if mid_speech else rng.integers(24, 70))]
    length = rng.integers(250, 700)
    while heard[-1] < length:
        heard.append(heard[-1] + int(rng.choice(_STEPS)))
    windows = [maker.draw(heard[-1], mid_speech, rng) for _ in range(_BATCH)]
    return windows, heard, heard[0] - _RECENT_FRAMES if mid_speech else 0


def _group(
    student: Student,
    model: WhisperModel,
    windows: Sequence[Window],
    heard: Sequence[int],
    forced_until: int,
) -> Iterator[Lesson]:
    network, ops = model.network, student.ops
    empty = model.empty_caches(network.audio_caches, len(windows))
    caches = {name: ops.tensor(cache) for name, cache in empty.items()}
    peaks, before = [-np.inf] * len(windows), 0
    for now in heard:
        settled = max(before - LOOKAHEAD_FRAMES, 0)
        mels = [
            log_mel(window.samples[: now * FRAME], settled, now, model.bands) for window in windows
        ]
        peaks = [max(peak, mel.max()) for peak, mel in zip(peaks, mels, strict=True)]
        inputs = model.encoder_inputs(list(map(normalise, mels, peaks)), settled)
        past = {name: cache.detach()[:settled] for name, cache in caches.items()}
        encoded = student.run(network.encode, {**inputs, **past})
        caches = {name: torch.cat([past[name], new]) for name, new in encoded.items()}

        since = min(before, now - _RECENT_FRAMES) if before else forced_until
        asked = [_ask(window, now, since, network.eos) for window in windows]
        outputs = _decode(student, model, asked, caches, now)
        marks = mark(ops, outputs["probs"], Taught.joined([a.taught for a in asked]), network.eos)
        age = ops.tensor(np.concatenate([a.age for a in asked]))
        commit = torch.where(age > _OVERDUE_FRAMES, 1, marks.merit) * (age > 0)
        is_guess = (age <= 0) & age.isfinite()
        divergence = torch.where(is_guess, _GUESS_WEIGHT * marks.divergence, marks.divergence)
        yield Lesson(divergence, gate_loss(ops, outputs, commit))
        before = now


def _ask(window: Window, now: int, since: int, eos: int) -> _Asked:
    """Every word that has begun, then EOS. Words that ended before `since` are only forced."""
    audible = int((window.spans[:, 0] + _AUDIBLE_FRAMES <= now).sum())
    first = int((window.spans[:audible, 1] < since).sum())
    taught = Taught.joined([window.taught[first:audible], Taught.certain(eos)])
    age = np.append(now - window.spans[first:audible, 1], -np.inf).astype(np.float32)
    forced = window.prompt + window.taught[:audible].tokens
    return _Asked(forced, len(window.prompt) - 1 + first, taught, age)


def _decode(
    student: Student,
    model: WhisperModel,
    asked: Sequence[_Asked],
    caches: Mapping[str, Tensor],
    frames: int,
) -> dict[str, Tensor]:
    network = model.network
    tokens = np.full((max(len(a.forced) for a in asked), len(asked)), network.eos)
    rows: list[int] = []
    for column, a in enumerate(asked):
        tokens[: len(a.forced), column] = a.forced
        rows += (position * len(asked) + column for position in range(a.first, len(a.forced)))
    inputs = model.decoder_inputs(tokens, 0, frames) | {"rows": np.array(rows)}
    inputs |= model.empty_caches(network.text_caches, len(asked))
    return student.run(network.decode, {**inputs, **caches})
