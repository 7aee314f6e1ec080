"""Recognition of one stretch of speech: small steps over a window that rolls."""

from dataclasses import dataclass

import numpy as np

from sst.asr.timing import token_spans
from sst.asr.whisper.engine import Listener, WhisperEngine
from sst.asr.whisper.features import FRAME
from sst.asr.whisper.model import CUT_MARGIN_FRAMES, FRAMES_PER_S
from sst.asr.window import Placed, first_kept
from sst.audio import SAMPLE_RATE, Samples
from sst.config.cascade import AsrSettings
from sst.nn.calls import Calls
from sst.stable.decoder import Decoder
from sst.stable.prefix import StablePrefix

_WINDOW_FRAMES = 12 * FRAMES_PER_S
_OFFLINE_WINDOW_FRAMES = 24 * FRAMES_PER_S
_OFFLINE_ROLLBACK = 5  # tokens withheld where a full window cuts into speech
_SHORTEST_FIRST_STEP = 24 * FRAME
_LONGEST_KEPT_FRAMES = 9 * FRAMES_PER_S
_TOKENS_PER_FRAME, _SPARE_TOKENS, _PROMPT_ROOM = 0.4, 8, 8
_EASE_PER_S = 1.5
_ATTENTION_LEAD_S = 0.06  # the decoder attends to a word this much before aligners place it
_CLOSING_SILENCE = np.zeros(SAMPLE_RATE // 4, np.float32)


@dataclass(frozen=True)
class Word:
    """A unit with any punctuation after it, or that punctuation alone if it came later."""

    text: str
    start_s: float
    end_s: float


class Recognition:
    def __init__(
        self, engine: WhisperEngine, language: str, settings: AsrSettings, origin: int
    ) -> None:
        """`origin` is the place of the first sample on the session's clock."""
        self._engine, self._language = engine, language
        self._vocabulary = engine.model.vocabulary(language)
        self._is_offline = settings.policy == "offline"
        if self._is_offline:
            settings = settings.model_copy(update={"rollback": _OFFLINE_ROLLBACK})
        self._step = settings.step_ms * SAMPLE_RATE // 1000
        self._prefix = StablePrefix(self._vocabulary, settings, may_be_empty=True)
        self._listener = Listener(engine, language)
        self._origin = origin
        self._audio: list[Samples] = []
        self._length = 0
        self._due = max(self._step, _SHORTEST_FIRST_STEP)
        self._stalled_steps = 0
        self.spoken_until_s = origin / SAMPLE_RATE  # the end of the last committed word

    @property
    def tail(self) -> str:
        return self._vocabulary.text(self._prefix.tail)

    @property
    def is_due(self) -> bool:
        return self._length >= (_OFFLINE_WINDOW_FRAMES * FRAME if self._is_offline else self._due)

    def add(self, samples: Samples) -> None:
        self._audio.append(samples)
        self._length += len(samples)

    def step(self) -> Calls[list[Word]]:
        decoder = yield from self._hear()
        ease = self._stalled_steps * self._step / SAMPLE_RATE * _EASE_PER_S
        tokens = yield from self._prefix.advance(decoder, self._budget(), ease, look_ahead=True)
        self._stalled_steps = 0 if tokens or not self._prefix.tail else self._stalled_steps + 1
        words = self._words(tokens, decoder)
        if self._length >= _WINDOW_FRAMES * FRAME:
            words += yield from self._roll(decoder)
        self._due = self._length + self._step
        return words

    def flush(self) -> Calls[list[Word]]:
        """The speech is over: commit all that is left."""
        end_s = (self._origin + self._length) / SAMPLE_RATE
        self.add(_CLOSING_SILENCE)
        decoder = yield from self._hear()
        words = self._words((yield from self._prefix.flush(decoder, self._budget())), decoder)
        return [Word(w.text, min(w.start_s, end_s), min(w.end_s, end_s)) for w in words]

    def _hear(self) -> Calls[Decoder]:
        self._audio = [np.concatenate(self._audio)]
        return self._listener.hear(self._audio[0])

    def _budget(self) -> int:
        by_time = round(self._length / FRAME * _TOKENS_PER_FRAME) + _SPARE_TOKENS
        return min(by_time, self._engine.model.max_tokens - _PROMPT_ROOM)

    def _roll(self, decoder: Decoder) -> Calls[list[Word]]:
        """Drop old audio and its text together. Gives the words that this forced out."""
        frames, words = self._length // FRAME, []
        kept = first_kept(self._placed(decoder, 0), frames)
        if kept and frames - kept.start <= _LONGEST_KEPT_FRAMES:
            cut, forgotten = max(kept.start - CUT_MARGIN_FRAMES, 0), kept.token
        else:  # seconds of sound without a committed word
            words = self._words((yield from self._prefix.flush(decoder, self._budget())), decoder)
            placed = self._placed(decoder, 0)
            cut = max(frames - FRAMES_PER_S, placed[-1].end + 1 if placed else 0)
            cut, forgotten = min(cut, frames), len(self._prefix.tokens)
        self._prefix.forget(forgotten)
        self._audio = [self._audio[0][cut * FRAME :]]
        self._origin += cut * FRAME
        self._length -= cut * FRAME
        self._listener = Listener(self._engine, self._language)
        return words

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
        origin_s = self._origin / SAMPLE_RATE + _ATTENTION_LEAD_S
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
