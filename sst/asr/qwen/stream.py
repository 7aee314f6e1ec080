"""Streaming with Qwen3-ASR: even steps over a window that drops 8 s whenever it passes 16 s."""

import math
import re
from collections.abc import Sequence

import numpy as np

from sst.asr.qwen.prefix import CautiousPrefix, CheckedPrefix, PromptTerms
from sst.asr.qwen.tokens import (
    QwenBackend,
    QwenListener,
    QwenTokens,
    detect_language,
    is_spaced,
    transcribing,
)
from sst.asr.stream import WindowedRecognition, Word
from sst.audio import SAMPLE_RATE, Samples
from sst.config import AsrSettings
from sst.runtime.calls import Calls
from sst.runtime.ops import Array
from sst.stable.decoder import AnyDecoder
from sst.stable.vocabulary import Vocabulary, is_punctuation, split_units

WINDOW, ROLL = 16 * SAMPLE_RATE, 8 * SAMPLE_RATE
CLOSING_SILENCE = SAMPLE_RATE // 2
_MOST_TOKENS_PER_S, _SPARE_TOKENS = 25, 16


def most_tokens(samples: int) -> int:
    """An upper bound on the tokens of that much speech."""
    return samples * _MOST_TOKENS_PER_S // SAMPLE_RATE + _SPARE_TOKENS


class QwenRecognition(WindowedRecognition[AnyDecoder]):
    _closing_silence = CLOSING_SILENCE
    _prefix: CheckedPrefix

    def __init__(
        self,
        tokens: QwenTokens,
        backend: QwenBackend,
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
        self._context = PromptTerms((), is_spaced(language))
        self._with_glossary: QwenListener | None = None  # its prompt has the terms too
        self._token_budget, self._times = TokenBudget(self._step, lookahead), TokenTimes()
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
            self._prefix = CheckedPrefix(vocabulary, self._settings)
        else:
            self._prefix = CautiousPrefix(vocabulary, self._settings, is_spaced(self.language))

    def _hear(self, is_last: bool) -> Calls[AnyDecoder]:
        self._heard = self._length if is_last else self._due
        samples = self._window()[: self._heard]
        decoder = self._listener.hear(samples)
        if self._is_detecting:  # at every step until the first word, which fixes the language
            named = yield from detect_language(decoder, self._tokens, self.language)
            self._hears_speech = named is not None
            if named and named != self.language:
                self.language, self._times = named, TokenTimes()
                self._write_in(self._tokens.vocabulary(named))
        return self._with_terms(samples, transcribing(decoder, self._tokens, self.language))

    def _with_terms(self, samples: Samples, plain: AnyDecoder) -> AnyDecoder:
        if (phrases := self._phrases(self.language)) is not self._context.phrases:
            self._context, self._with_glossary = (
                PromptTerms(phrases, is_spaced(self.language)),
                None,
            )
        terms = self._context.text
        self._prefix.check = (self._context, plain) if terms else None
        if not terms:
            return plain
        self._with_glossary = self._with_glossary or self._backend.listen(
            f"{self._hotwords}\n{terms}".lstrip()
        )
        return transcribing(self._with_glossary.hear(samples), self._tokens, self.language)

    def _budget(self, is_last: bool) -> int:
        written = len(self._prefix.tokens)
        if not self._hears_speech:
            return written
        most = written + most_tokens(self._heard)
        if is_last or self._is_offline:
            return most
        # R2T2 would have committed these, the start of a word. A long word must not use up steps.
        held = max(len(self._prefix.tail) - self._settings.rollback, 0)
        return min(written + held + self._token_budget.tokens, most)

    def _words(self, tokens: list[int], decoder: AnyDecoder) -> list[Word]:
        texts = (self._tokens.spellings[x] for x in self._prefix.tokens + self._prefix.tail)
        weights = [0 if is_punctuation(x.decode(errors="ignore") or "x") else len(x) for x in texts]
        self._times.update(weights, self._window()[: self._heard])
        first, words = len(self._prefix.tokens) - len(tokens), []
        for piece in self._vocabulary.pieces(tokens):
            # A window's text begins without the space that parts it from the last window's.
            opens = first + piece.first == 0 and not is_punctuation(piece.text)
            text = " " + piece.text.lstrip() if opens and is_spaced(self.language) else piece.text
            words += self._timed(text, *self._times.span(first + piece.first, first + piece.stop))
        self._token_budget.after_step(bool(tokens), self._said)
        return words

    def _timed(self, text: str, start: int, end: int) -> list[Word]:
        """Split a piece into words, which share its samples equally."""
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
        words, waiting = [], self._times.spans[len(self._prefix.tokens) :]
        if not self._prefix.tokens or (waiting and waiting[0][0] < ROLL):
            words = yield from self._finish(decoder)  # or their audio would go before them
        pieces = self._vocabulary.pieces(self._prefix.tokens)
        kept = (x.first for x in pieces if sum(self._times.span(x.first, x.stop)) / 2 > ROLL)
        self._cut(ROLL, next(kept, len(self._prefix.tokens)))
        return words

    def _start_afresh(self) -> None:
        """Break a loop: drop the committed text and its audio. Later audio is decoded again."""
        count = len(self._prefix.tokens)
        self._cut(self._times.spans[count - 1][1] if count else 0, count)
        self._write_in(self._vocabulary)
        self._times, self._said = TokenTimes(), ""
        self._due = max(self._due, self._first_due)

    def _cut(self, samples: int, tokens: int) -> None:
        self._drop(samples, tokens)
        self._times.drop(samples, tokens)
        self._due -= samples
        self._listener, self._with_glossary = self._backend.listen(self._hotwords), None


_SAMPLES_PER_TOKEN = 1280
_LEAST_CAP, _MOST = 4, 32
_GROWTH = 0.5


class TokenBudget:
    """How many new tokens a step may write. R2T2's rule: few, and more while it stalls."""

    def __init__(self, step: int, lookahead: int) -> None:
        """Both are in samples."""
        self._base = max(step // _SAMPLES_PER_TOKEN, 1)
        self._cap = min(max(2 * self._base, _LEAST_CAP), _MOST)
        self._tokens: float = max((step + lookahead) // _SAMPLES_PER_TOKEN, 1)

    @property
    def tokens(self) -> int:
        return int(self._tokens)

    def after_step(self, has_committed: bool, said: str) -> None:
        """`said` is the end of the committed text."""
        if ends_in_han(said):
            self._tokens = 2 * self._base
        else:
            self._tokens = self._base if has_committed else self._tokens + _GROWTH
        self._tokens = min(self._tokens, self._cap)


_FRAME = SAMPLE_RATE // 100
_LOUD = 0.003  # of the power of the loudest recent frame
_RECENT = 3 * SAMPLE_RATE // 2  # short, so that a loud voice does not hide a quiet one after it
_SLOWEST = SAMPLE_RATE // 7  # for a byte of text; what came earlier was a pause
_LAG = SAMPLE_RATE // 10  # a model hears about this much beyond a word before it writes it


class TokenTimes:
    """Estimates when each token was spoken, without attention weights, which servers do not give.

    A token was spoken before the step that first wrote it, and after the token before it. A step's
    new tokens share the loud part of that stretch.
    """

    def __init__(self) -> None:
        # Samples of the window, for each token of its text and then of the tail.
        self.spans: list[tuple[int, int]] = []

    def update(self, weights: Sequence[int], window: Samples) -> None:
        """`weights` are all the tokens' lengths in speech: 0 for punctuation.

        A token that replaces another keeps its time.
        """
        del self.spans[len(weights) :]
        new = np.array(weights[len(self.spans) :], int)
        start = self.spans[-1][1] if self.spans else 0
        if not new.sum():
            self.spans += [(start, start)] * len(new)
            return
        peak = _power(window[min(start, max(len(window) - _RECENT, 0)) :]).max(initial=0)
        loud = start + _FRAME * np.flatnonzero(_power(window[start:-_LAG]) >= _LOUD * peak)
        stops = np.cumsum(new) * len(loud) // new.sum()
        for first, stop, weight in zip([0, *stops], stops, new.tolist(), strict=False):
            if stop > first:
                end = int(loud[stop - 1]) + _FRAME
                self.spans.append((max(int(loud[first]), end - weight * _SLOWEST), end))
                start = end
            else:
                self.spans.append((start, start))

    def span(self, first: int, stop: int) -> tuple[int, int]:
        """The start and end of some tokens. A leading space has no length, and is skipped."""
        spans = self.spans[first:stop]
        return next((start for start, end in spans if start < end), spans[0][0]), spans[-1][1]

    def drop(self, samples: int, tokens: int) -> None:
        kept = self.spans[tokens:]
        self.spans = [(max(start - samples, 0), max(end - samples, 0)) for start, end in kept]


def _power(samples: Samples) -> Array:
    whole = samples[: len(samples) // _FRAME * _FRAME]
    return np.asarray(np.square(whole).reshape(-1, _FRAME).sum(1))


_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_HALF, _FULL = ",.!?;:()", "，。！？；：（）"
_HALF_AFTER_HAN = re.compile(f"(?<=[{_HAN}])[{re.escape(_HALF)}]")
_FULL_AFTER_LATIN = re.compile(f"(?<=[0-9A-Za-z\"'])[{_FULL}]")
_SPACE_AMID_HAN = re.compile(rf"(?<=[{_HAN}])\s+(?=[{_HAN}])")
_ENDS_IN_HAN = re.compile(rf"[{_HAN}]\W*$")
_COPIES, _LONGEST_PATTERN, _SHORTEST_LOOSE_PATTERN = 5, 50, 3
REMEMBERED = 256  # characters of committed text


def tidied(text: str, said: str, spaced: bool) -> str:
    """`text` as it should follow `said`: punctuation takes the width of the script before it."""
    before = said[-1:]
    text = before + text.replace("\ufffd", "").rstrip()
    text = _HALF_AFTER_HAN.sub(lambda mark: _FULL[_HALF.index(mark[0])], text)
    text = _FULL_AFTER_LATIN.sub(lambda mark: _HALF[_FULL.index(mark[0])], text)
    return (text if spaced else _SPACE_AMID_HAN.sub("", text))[len(before) :]


def split_words(text: str, spaced: bool) -> list[str]:
    """Split into units, each with its punctuation. One token may hold several, as "。我们" does."""
    words: list[str] = []
    for unit in split_units(text, spaced):
        if words and is_punctuation(unit):
            words[-1] += unit
        else:
            words.append(unit)
    return words


def ends_in_han(text: str) -> bool:
    return _ENDS_IN_HAN.search(text) is not None


def is_repeating(said: str) -> bool:
    """Whether the text ends in five copies of a pattern, ignoring case and punctuation."""
    bare = "".join(filter(str.isalnum, said.lower()))
    return _ends_in_copies(said, 1) or _ends_in_copies(bare, _SHORTEST_LOOSE_PATTERN)


def _ends_in_copies(text: str, shortest: int) -> bool:
    patterns = (text[-length:] for length in range(shortest, _LONGEST_PATTERN + 1))
    # A letter is needed, since "100000" and "....." are no loops.
    return any(text.endswith(x * _COPIES) and any(map(str.isalpha, x)) for x in patterns)
