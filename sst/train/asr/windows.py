"""Training windows, spliced from labelled utterances so that they hold what live speech holds.

A window starts as a served one does: after a pause, or at a word. Its speaker may halt inside a
sentence, repeat a word, say one word alone, or be cut off by another voice. Some windows hold only
noise or the babble of a crowd, and their text is empty.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from sst.audio import Samples
from sst.models.mel import FRAME
from sst.models.whisper import CUT_MARGIN_FRAMES, WhisperModel
from sst.runtime.ops import Array
from sst.stable.vocabulary import is_punctuation
from sst.train.asr import augment
from sst.train.asr.labelling import Transcribed
from sst.train.teacher import TopK

# Chances, for each utterance of a window.
_NOISE, _BABBLE, _SHORT_TURN, _HALTING, _CUT_OFF = 0.02, 0.035, 0.06, 0.2, 0.08
_RESTART = 0.15  # of the halts, those after which the last word or two are said again
_SHORT_TURN_WORDS = 3
_TYPICAL_FRAMES = 250  # an utterance that is twice as long is drawn twice as often
_FADE = np.linspace(0, 1, FRAME // 2, dtype=np.float32)


@dataclass(frozen=True)
class Window:
    samples: Samples
    prompt: list[int]
    taught: TopK  # without its EOS
    spans: Array  # for each token, the first and last frame of its word
    is_mark: Array  # for each token, whether it is the punctuation after a word


class _Utterance:
    """A labelled clip, addressed by word. Word `len(self)` is the end of the clip."""

    def __init__(self, model: WhisperModel, source: Transcribed) -> None:
        self.clip, self.taught = source.clip, source.taught[:-1]
        vocabulary, tokens = model.vocabulary(self.clip.language), self.taught.tokens
        pieces = vocabulary.pieces(tokens)
        self.spans, self.is_mark = source.spans[:-1].copy(), np.zeros(len(tokens), bool)
        for piece in pieces:
            spoken = piece.first + vocabulary.spoken_length(tokens[piece.first : piece.stop])
            span = self.spans[piece.first, 0], self.spans[spoken - 1, 1]
            self.spans[piece.first : piece.stop], self.is_mark[spoken : piece.stop] = span, True
        self.token_of = [*(piece.first for piece in pieces), len(tokens)]
        self.sentences = [0] + [
            word
            for word, (before, piece) in enumerate(pairwise(pieces), 1)
            if is_punctuation(before.text[-1:]) and not piece.text.lstrip()[:1].islower()
        ]
        frames = self.clip.samples()[: self.clip.frames * FRAME].reshape(-1, FRAME)
        self._power = np.square(frames).sum(1)

    def __len__(self) -> int:
        return len(self.token_of) - 1

    def start(self, word: int) -> int:
        """The frame at which the decoder begins to attend to `word`."""
        return int(self.spans[self.token_of[word], 0])

    def boundary(self, word: int) -> int:
        """The quietest frame near the start of `word`."""
        if word in (0, len(self)):
            return self.clip.frames if word else max(self.start(0) - 10, 0)
        first = max(self.start(word) - 3, 0)
        return first + int(self._power[first : first + 8].argmin())

    def room_tone(self, frames: int) -> Samples:
        """The clip's quietest moment, played back and forth."""
        first = int(np.convolve(self._power, np.ones(6), "valid").argmin()) * FRAME
        tone = self.clip.samples()[first : first + 6 * FRAME]
        return np.resize(np.concatenate([tone, tone[::-1]]), frames * FRAME)


@dataclass
class _Splice:
    """A window while it is put together."""

    audio: list[Samples] = field(default_factory=list)
    taught: list[TopK] = field(default_factory=lambda: [TopK.certain(0)[:0]])
    spans: list[Array] = field(default_factory=lambda: [np.zeros((0, 2))])
    is_mark: list[Array] = field(default_factory=lambda: [np.zeros(0, bool)])

    @property
    def frames(self) -> int:
        return sum(map(len, self.audio)) // FRAME

    def say(self, utterance: _Utterance, first: int, stop: int, begin: int, gain: float) -> None:
        """Append words `first` to `stop`, with the audio from frame `begin`."""
        end = max(utterance.boundary(stop), begin + 1)
        tokens = slice(utterance.token_of[first], utterance.token_of[stop])
        self.taught.append(utterance.taught[tokens])
        self.spans.append(np.clip(utterance.spans[tokens], begin, end) - begin + self.frames)
        self.is_mark.append(utterance.is_mark[tokens])
        samples = utterance.clip.samples()[begin * FRAME : end * FRAME] * np.float32(gain)
        if len(samples) >= FRAME:
            samples[-len(_FADE) :] *= _FADE[::-1]
        self.audio.append(samples)

    def pause(self, utterance: _Utterance, frames: int, gain: float) -> None:
        self.audio.append(utterance.room_tone(frames) * np.float32(gain))


class WindowMaker:
    def __init__(self, model: WhisperModel, data: Sequence[Transcribed]) -> None:
        self._model = model
        self._all = [_Utterance(model, transcribed) for transcribed in data]
        self._by_language: dict[str, list[_Utterance]] = {}
        self._short_turns: dict[str, list[tuple[_Utterance, int, int]]] = {}
        for utterance in self._all:
            language = utterance.clip.language
            self._by_language.setdefault(language, []).append(utterance)
            self._short_turns.setdefault(language, []).extend(
                (utterance, first, stop)
                for first, stop in pairwise([*utterance.sentences, len(utterance)])
                if stop - first <= _SHORT_TURN_WORDS
            )

    def draw(self, frames: int, mid_speech: bool, rng: Generator) -> Window:
        speed = rng.uniform(0.9, 1.2) if rng.random() < 0.3 else 1.0
        utterance, splice = _pick(self._all, rng), _Splice()
        language = utterance.clip.language
        if mid_speech:
            first = int(rng.integers(max(len(utterance) * 2 // 3, 1)))
            begin = max(utterance.start(first) - CUT_MARGIN_FRAMES, 0)
            splice.say(utterance, first, len(utterance), begin, 1.0)
        while splice.frames < frames * speed + 2:
            self._add_turn(splice, utterance if not splice.audio else None, language, rng)
        speech = augment.at_speed(np.concatenate(splice.audio), speed)[: frames * FRAME]
        return Window(
            augment.degrade(speech, lambda: self._babble(frames, rng), rng),
            self._model.prompt(language),
            TopK.joined(splice.taught),
            np.concatenate(splice.spans) / speed,
            np.concatenate(splice.is_mark),
        )

    def _add_turn(
        self, splice: _Splice, utterance: _Utterance | None, language: str, rng: Generator
    ) -> None:
        kind = rng.random()
        if kind < _NOISE + _BABBLE:
            frames = int(rng.integers(60, 500))
            is_noise = kind < _NOISE
            sound = (
                augment.non_speech(frames * FRAME, rng) if is_noise else self._babble(frames, rng)
            )
            splice.audio.append(sound)
            return
        utterance = utterance or _pick(self._by_language[language], rng)
        first, stop = int(rng.choice([0, *utterance.sentences])), len(utterance)
        if (short_turns := self._short_turns[language]) and rng.random() < _SHORT_TURN:
            utterance, first, stop = short_turns[rng.integers(len(short_turns))]
        elif rng.random() < _CUT_OFF and stop - first > 4:
            stop = int(rng.integers(first + 3, stop))
        gain = 10 ** (rng.uniform(-8, 0) / 20)
        tone = gain * (rng.random() < 0.7)  # the rest is digital silence, as a noise gate leaves
        splice.pause(
            utterance, int(rng.integers(0, 8) if first == 0 else rng.integers(4, 14)), tone
        )
        while rng.random() < _HALTING * (1 if first in utterance.sentences else 3):
            if (halt := first + int(rng.integers(1, 7))) >= stop:
                break
            splice.say(utterance, first, halt, utterance.boundary(first), gain)
            restarts = rng.random() < _RESTART and not splice.is_mark[-1].any()
            splice.pause(
                utterance, int(rng.integers(2, 20) if restarts else rng.integers(18, 66)), tone
            )
            first = max(halt - int(rng.integers(1, 3)), first) if restarts else halt
        splice.say(utterance, first, stop, utterance.boundary(first), gain)
        is_cut_off = stop not in (*utterance.sentences, len(utterance))
        longest = 50 if rng.random() < 0.5 and not is_cut_off else 8
        splice.pause(utterance, int(rng.integers(longest)), tone)

    def _babble(self, frames: int, rng: Generator) -> Samples:
        """So many voices at once, at about one level, that no word can be made out."""
        crowd = self._by_language[_pick(self._all, rng).clip.language]
        voices = [_pick(crowd, rng).clip.samples() for _ in range(rng.integers(5, 13))]
        rolled = (np.roll(x / (x.std() + 1e-6), rng.integers(len(x))) for x in voices)
        mixed = np.sum([np.resize(voice, frames * FRAME) for voice in rolled], 0)
        return np.asarray(mixed * (0.5 / (np.abs(mixed).max() + 1e-6)), np.float32)


def _pick(utterances: Sequence[_Utterance], rng: Generator) -> _Utterance:
    weights = np.array([max(x.clip.frames / _TYPICAL_FRAMES, 1) for x in utterances])
    return utterances[rng.choice(len(utterances), p=weights / weights.sum())]
