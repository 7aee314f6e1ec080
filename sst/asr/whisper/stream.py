"""Whisper's side of the loop: a 10 s window, cut at a word that its attention has placed."""

from collections.abc import Sequence

import numpy as np

from sst import languages
from sst.asr.stream import WindowedRecognition, Word
from sst.asr.whisper.encoder import CompiledWhisper, IncrementalEncoder
from sst.asr.whisper.timing import ATTENTION_LEAD_S, Placed, first_kept, token_spans
from sst.audio import SAMPLE_RATE, Samples
from sst.audio.speech import ONSET
from sst.config import AsrSettings
from sst.models.mel import FRAME
from sst.models.whisper import CUT_MARGIN_FRAMES, FRAMES_PER_S, WINDOW_FRAMES
from sst.runtime.calls import Calls
from sst.stable.decoder import Decoder
from sst.stable.vocabulary import is_punctuation

_OFFLINE_WINDOW_FRAMES = 24 * FRAMES_PER_S
_SHORTEST_FIRST_STEP = 24 * FRAME
_LONGEST_KEPT_FRAMES = 8 * FRAMES_PER_S
_RESTART_SILENCE = 8 * FRAME
_LIKE_NOISE = 0.12  # clear speech scores about 0.05, and distant speech up to 0.2
_STUCK_S = 2.0  # longer than the pause that ends a stretch of speech
_TOKENS_PER_FRAME, _SPARE_TOKENS, _PROMPT_ROOM = 0.4, 8, 8


class WhisperRecognition(WindowedRecognition[Decoder]):
    _closing_silence = SAMPLE_RATE // 4

    def __init__(
        self, whisper: CompiledWhisper, language: str, settings: AsrSettings, origin: int
    ) -> None:
        self._whisper, self.language = whisper, language
        self._encoder = IncrementalEncoder(whisper, language, settings.revisit_s)
        self._is_offline = settings.policy == "offline"
        self._looks_ahead = settings.whole_tail or settings.policy != "tau"
        first_due = max(settings.step_ms * SAMPLE_RATE // 1000, _SHORTEST_FIRST_STEP)
        if self._is_offline:
            first_due = _OFFLINE_WINDOW_FRAMES * FRAME
        super().__init__(whisper.model.vocabulary(language), settings, origin, first_due)

    def continue_after(self, words: Sequence[Word]) -> None:
        # A line's first word has lost its space.
        spaced = languages.is_spaced(self.language)
        text = "".join(
            " " + word.text.lstrip() if spaced and not is_punctuation(word.text) else word.text
            for word in words
        )
        tokens = self._whisper.model.tokenizer.encode(text, add_special_tokens=False).ids
        self._prefix.tokens = [x for x in tokens if x < self._whisper.model.network.eos]
        self.spoken_until_s = words[-1].end_s

    def add(self, samples: Samples) -> None:
        # The speech's onset has less before it at a stream's start.
        if not self._audio and not self._prefix.tokens:
            self._lead_in(max(ONSET - len(samples), 0))
        super().add(samples)

    def _lead_in(self, length: int) -> None:
        """With no text forced, speech from the window's first sample is taken for noise."""
        self._audio.insert(0, np.zeros(length, np.float32))
        self._origin -= length
        self._length += length
        self._due += length

    def _hear(self, is_last: bool) -> Calls[Decoder]:
        decoder = yield from self._encoder.encode(self._window())
        if not self._prefix.tokens:
            self._prefix.suspects_noise = (yield from self._encoder.no_speech()) > _LIKE_NOISE
        return decoder

    def _budget(self, is_last: bool) -> int:
        by_time = round(self._length / FRAME * _TOKENS_PER_FRAME) + _SPARE_TOKENS
        return min(by_time, self._whisper.model.max_tokens - _PROMPT_ROOM)

    def _move_on(self, decoder: Decoder) -> Calls[list[Word]]:
        is_full = self._length >= WINDOW_FRAMES * FRAME
        words = []
        if self._is_stuck:
            cut = round(self.spoken_until_s * SAMPLE_RATE) - self._origin
            self._begin_at(cut // FRAME, len(self._prefix.tokens))
            self._lead_in(_RESTART_SILENCE)
        elif is_full:
            words = yield from self._roll(decoder)
        if not self._is_offline:
            self._due = self._length + self._step
        return words

    @property
    def _is_stuck(self) -> bool:
        """Whisper sometimes takes its text for finished while the speech goes on, most often where
        another voice cuts into a sentence. Only a window without that text gets it going again."""
        unexplained_s = (self._origin + self._length) / SAMPLE_RATE - self.spoken_until_s
        return bool(self._prefix.tokens) and not self._prefix.tentative and unexplained_s > _STUCK_S

    def _roll(self, decoder: Decoder) -> Calls[list[Word]]:
        frames, words = self._length // FRAME, []
        kept = first_kept(self._placed(decoder, 0), frames)
        if kept and frames - kept.start <= _LONGEST_KEPT_FRAMES:
            cut, forgotten = max(kept.start - CUT_MARGIN_FRAMES, 0), kept.token
        else:  # seconds of sound without a committed word
            words = yield from self._finish(decoder)
            placed = self._placed(decoder, 0)
            cut = max(frames - FRAMES_PER_S, placed[-1].end + 1 if placed else 0)
            cut, forgotten = min(cut, frames), len(self._prefix.tokens)
        self._begin_at(cut, forgotten)
        return words

    def _begin_at(self, frame: int, token: int) -> None:
        self._drop(frame * FRAME, token)
        self._encoder = IncrementalEncoder(self._whisper, self.language, self._settings.revisit_s)

    def _placed(self, decoder: Decoder, first: int) -> list[Placed]:
        """The committed pieces from token `first` on."""
        tokens = self._prefix.tokens
        spans = token_spans(decoder.watched(len(tokens)))[first:].tolist()
        placed = []
        for piece in self._vocabulary.pieces(tokens[first:]):
            spoken = self._vocabulary.spoken_length(tokens[first:][piece.first : piece.stop])
            start, end = spans[piece.first][0], spans[piece.first + spoken - 1][1]
            placed.append(Placed(piece.text, first + piece.first, start, end))
        return placed

    def _words(self, tokens: list[int], decoder: Decoder) -> list[Word]:
        if not tokens:
            return []
        words = []
        origin_s = self._origin / SAMPLE_RATE + ATTENTION_LEAD_S
        heard_s = (self._origin + self._length) / SAMPLE_RATE
        for piece in self._placed(decoder, len(self._prefix.tokens) - len(tokens)):
            start_s = end_s = self.spoken_until_s
            if any(map(str.isalnum, piece.text)):
                start_s = min(max(origin_s + piece.start / FRAMES_PER_S, start_s), heard_s)
                end_s = min(max(origin_s + (piece.end + 1) / FRAMES_PER_S, start_s), heard_s)
            self.spoken_until_s = end_s
            if piece.text.strip():
                words.append(Word(piece.text.rstrip(), start_s, end_s))
        return words
