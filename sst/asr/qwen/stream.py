"""Qwen3-ASR's side of the loop: even steps over a window that drops 8 s whenever it passes 16."""

import math

from sst.asr.qwen.budget import Budget
from sst.asr.qwen.context import Context
from sst.asr.qwen.decoding import Backend, Listener, detect, transcribing
from sst.asr.qwen.prefix import CautiousPrefix, CheckedPrefix
from sst.asr.qwen.text import REMEMBERED, is_repeating, split_words, tidied
from sst.asr.qwen.timeline import Timeline
from sst.asr.qwen.tokens import QwenTokens, is_spaced
from sst.asr.stream import Rolling, Word
from sst.audio import SAMPLE_RATE, Samples
from sst.config import AsrSettings
from sst.runtime.calls import Calls
from sst.stable.decoder import AnyDecoder
from sst.stable.units import Vocabulary, is_punctuation

WINDOW, ROLL = 16 * SAMPLE_RATE, 8 * SAMPLE_RATE
CLOSING_SILENCE = SAMPLE_RATE // 2
_MOST_TOKENS_PER_S, _SPARE_TOKENS = 25, 16


def most_tokens(samples: int) -> int:
    """More than any speech of that length needs."""
    return samples * _MOST_TOKENS_PER_S // SAMPLE_RATE + _SPARE_TOKENS


class QwenRecognition(Rolling[AnyDecoder]):
    _closing_silence = CLOSING_SILENCE
    _prefix: CheckedPrefix

    def __init__(
        self,
        tokens: QwenTokens,
        backend: Backend,
        language: str,
        settings: AsrSettings,
        origin: int,
        waits_between_words: bool,
    ) -> None:
        self.language = language  # the detected one, if the settings ask for that
        self._waits_between_words = waits_between_words
        super().__init__(tokens.vocabulary(language), settings, origin, WINDOW)
        lookahead = settings.lookahead_ms * SAMPLE_RATE // 1000
        self._is_offline = settings.policy == "offline"
        if self._is_offline:
            self._step, lookahead = ROLL, WINDOW - ROLL
        self._due = self._first_due = self._step + lookahead
        # With no gate, Δ below 0 is the model's own wish to stop, and easing must not overrule it.
        self._most_ease = 2 * math.atanh(settings.tau) if 0 < settings.tau < 1 else 0.0
        self._tokens, self._backend = tokens, backend
        self._hotwords = tokens.as_text(settings.hotwords)
        self._listener = backend.listen(self._hotwords)
        self._context = Context((), is_spaced(language))
        self._briefed: Listener | None = None  # told of the glossary too
        self._allowance, self._timeline = Budget(self._step, lookahead), Timeline()
        self._is_detecting, self._hears_speech = settings.detect_language, True
        self._heard = 0  # samples of the window at the last step
        self._said = ""  # the end of the committed text

    @property
    def tail(self) -> str:
        return tidied(super().tail, self._said, is_spaced(self.language))

    def flush(self) -> Calls[list[Word]]:
        words = []
        while self.is_due:
            words += yield from self.step()
        return words + (yield from super().flush())

    def _write_in(self, vocabulary: Vocabulary) -> None:
        super()._write_in(vocabulary)
        if self._waits_between_words:
            self._prefix = CheckedPrefix(vocabulary, self._settings, may_be_empty=True)
        else:
            self._prefix = CautiousPrefix(vocabulary, self._settings, is_spaced(self.language))

    def _hear(self, is_last: bool) -> Calls[AnyDecoder]:
        self._heard = self._length if is_last else self._due
        samples = self._window()[: self._heard]
        decoder = self._listener.hear(samples)
        if self._is_detecting:  # at every step until the first word, which fixes the language
            named = yield from detect(decoder, self._tokens, self.language)
            self._hears_speech = named is not None
            if named and named != self.language:
                self.language, self._timeline = named, Timeline()
                self._write_in(self._tokens.vocabulary(named))
        return self._with_terms(samples, transcribing(decoder, self._tokens, self.language))

    def _with_terms(self, samples: Samples, untold: AnyDecoder) -> AnyDecoder:
        if (phrases := self._phrases(self.language)) is not self._context.phrases:
            self._context, self._briefed = Context(phrases, is_spaced(self.language)), None
        terms = self._context.text
        self._prefix.check = (self._context, untold) if terms else None
        if not terms:
            return untold
        self._briefed = self._briefed or self._backend.listen(f"{self._hotwords}\n{terms}".lstrip())
        return transcribing(self._briefed.hear(samples), self._tokens, self.language)

    def _budget(self, is_last: bool) -> int:
        written = len(self._prefix.tokens)
        if not self._hears_speech:
            return written
        most = written + most_tokens(self._heard)
        if is_last or self._is_offline:
            return most
        # R2T2 would have committed these, the start of a word. A long word must not use up steps.
        held = max(len(self._prefix.tail) - self._settings.rollback, 0)
        return min(written + held + self._allowance.tokens, most)

    def _words(self, tokens: list[int], decoder: AnyDecoder) -> list[Word]:
        texts = (self._tokens.spellings[x] for x in self._prefix.tokens + self._prefix.tail)
        weights = [0 if is_punctuation(x.decode(errors="ignore") or "x") else len(x) for x in texts]
        self._timeline.update(weights, self._window()[: self._heard])
        first, words = len(self._prefix.tokens) - len(tokens), []
        for piece in self._vocabulary.pieces(tokens):
            # A window's text begins without the space that parts it from the last window's.
            opens = first + piece.first == 0 and not is_punctuation(piece.text)
            text = " " + piece.text.lstrip() if opens and is_spaced(self.language) else piece.text
            words += self._timed(
                text, *self._timeline.span(first + piece.first, first + piece.stop)
            )
        self._allowance.after_step(bool(tokens), self._said)
        return words

    def _timed(self, text: str, start: int, end: int) -> list[Word]:
        """The words of one piece, which share its samples."""
        spaced, words = is_spaced(self.language), []
        parts = split_words(tidied(text, self._said, spaced), spaced)
        start_s = max((self._origin + start) / SAMPLE_RATE, self.spoken_until_s)
        length_s = max((self._origin + end) / SAMPLE_RATE - start_s, 0.0)
        each_s = length_s / max(sum(not is_punctuation(part) for part in parts), 1)
        for part in parts:
            if is_punctuation(part):
                words.append(Word(part, self.spoken_until_s, self.spoken_until_s))
            else:
                words.append(Word(part, start_s, start_s + each_s))
                self.spoken_until_s = start_s = start_s + each_s
            self._said, self._is_detecting = (self._said + part)[-REMEMBERED:], False
        return words

    def _move_on(self, decoder: AnyDecoder) -> Calls[list[Word]]:
        self._due = self._heard + self._step
        words = (yield from self._roll(decoder)) if self._due > WINDOW else []
        if is_repeating(self._said):
            self._start_afresh()
        return words

    def _roll(self, decoder: AnyDecoder) -> Calls[list[Word]]:
        words, waiting = [], self._timeline.spans[len(self._prefix.tokens) :]
        if not self._prefix.tokens or (waiting and waiting[0][0] < ROLL):
            words = yield from self._finish(decoder)  # or their audio would go before them
        pieces = self._vocabulary.pieces(self._prefix.tokens)
        kept = (x.first for x in pieces if sum(self._timeline.span(x.first, x.stop)) / 2 > ROLL)
        self._cut(ROLL, next(kept, len(self._prefix.tokens)))
        return words

    def _start_afresh(self) -> None:
        """Forget the text that feeds a loop, with its audio. What follows it is heard again."""
        count = len(self._prefix.tokens)
        self._cut(self._timeline.spans[count - 1][1] if count else 0, count)
        self._write_in(self._vocabulary)
        self._timeline, self._said = Timeline(), ""
        self._due = max(self._due, self._first_due)

    def _cut(self, samples: int, tokens: int) -> None:
        self._drop(samples, tokens)
        self._timeline.drop(samples, tokens)
        self._due -= samples
        self._listener, self._briefed = self._backend.listen(self._hotwords), None
