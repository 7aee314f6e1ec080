"""Recognition of a conversation in two languages, either of which may follow any breath."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sst.asr.stream import Phrases, Recognition, Word
from sst.audio import SAMPLE_RATE, Samples
from sst.audio.vad import BLOCK
from sst.runtime.calls import Calls
from sst.stable.vocabulary import is_punctuation

Identify = Callable[[Samples, Sequence[str]], Calls[dict[str, float]]]

_LOOKS = 25 * BLOCK, 36 * BLOCK, 46 * BLOCK  # samples of speech; the last is within 1.5 s
_SURE = 4.5  # nats by which a language must lead before the last look
_LEAD_IN_BLOCKS = 8
# Nats by which the other language must lead: the shorter the silence, the likelier the same voice.
_AFTER_A_PAUSE, _AFTER_A_BREATH, _AFTER_A_CATCH = 0.0, 1.0, 2.5
_MID_SENTENCE = 2.0  # nats more: a loanword is likelier there than a change of language
_BREATH = 10 * BLOCK


class TwoWay:
    """One conversation. It remembers the last word, and its language."""

    def __init__(
        self, recognisers: Mapping[str, Callable[[int], Recognition]], identify: Identify
    ) -> None:
        self.recognisers, self.identify = recognisers, identify
        self.language, self.last_word = next(iter(recognisers)), ""

    def recognition(self, origin: int) -> "TwoWayRecognition":
        return TwoWayRecognition(self, origin)


@dataclass
class _Phrase:
    """Speech that no recogniser hears until its language is known."""

    origin: int
    audio: list[Samples]  # the first piece leads in to it
    bar: float
    is_led_in: bool  # whether the running recogniser has heard that piece
    looks: int = 0
    breaths: list[tuple[int, int]] = field(default_factory=list)  # the next piece, and the silence

    @property
    def length(self) -> int:
        return sum(map(len, self.audio[1:]))


class TwoWayRecognition(Recognition):
    def __init__(self, talk: TwoWay, origin: int) -> None:
        self._talk, self._heard = talk, origin
        self._running: Recognition | None = None
        self._phrase: _Phrase | None = None
        self._recent: deque[Samples] = deque(maxlen=_LEAD_IN_BLOCKS)
        self._phrases: Phrases = lambda language: ()
        self.spoken_until_s = origin / SAMPLE_RATE
        self.language = talk.language

    @property
    def tail(self) -> str:
        return self._running.tail if self._running else ""

    @property
    def is_due(self) -> bool:
        return self._is_time_to_look or bool(self._running and self._running.is_due)

    @property
    def _is_time_to_look(self) -> bool:
        return self._phrase is not None and self._phrase.length >= _LOOKS[self._phrase.looks]

    def expect(self, phrases: Phrases) -> None:
        self._phrases = phrases

    def continue_after(self, words: Sequence[Word]) -> None:
        if (language := words[-1].lang) and language in self._talk.recognisers:
            self._begin(language, self._heard).continue_after(words)

    def add(self, samples: Samples) -> None:
        if self._phrase:
            self._phrase.audio.append(samples)
        elif self._running:
            self._running.add(samples)
        else:  # the onset, whose last blocks are speech already
            lead_in, speech = np.split(samples, [_LEAD_IN_BLOCKS * BLOCK])
            self._phrase = _Phrase(self._heard, [lead_in, speech], _AFTER_A_PAUSE, False)
        self._heard += len(samples)
        self._recent.append(samples[-BLOCK:])

    def breathe(self, silence: int) -> None:
        if self._phrase:
            self._phrase.breaths.append((len(self._phrase.audio), silence))
        elif self._recent:
            lead_in = np.concatenate(self._recent)[-silence:]
            bar = _AFTER_A_BREATH if silence >= _BREATH else _AFTER_A_CATCH
            self._phrase = _Phrase(self._heard - len(lead_in), [lead_in], bar, True)

    def step(self) -> Calls[list[Word]]:
        words = (yield from self._look(is_last=False)) if self._is_time_to_look else []
        if self._running and self._running.is_due:
            words += self._labelled((yield from self._running.step()))
        return words

    def flush(self) -> Calls[list[Word]]:
        words = []
        while self._phrase:
            words += yield from self._look(is_last=True)
        return words + (yield from self._flush_running())

    def _look(self, is_last: bool) -> Calls[list[Word]]:
        phrase, talk = self._phrase, self._talk
        assert phrase
        scores = yield from talk.identify(np.concatenate(phrase.audio), tuple(talk.recognisers))
        other = next(language for language in scores if language != talk.language)
        lead = scores[other] - scores[talk.language]
        phrase.looks = sum(phrase.length >= look for look in _LOOKS)
        if abs(lead) < _SURE and phrase.looks < len(_LOOKS) and not is_last:
            return []
        is_mid_sentence = not is_punctuation((talk.last_word + self.tail)[-1:])
        has_changed = lead > phrase.bar + _MID_SENTENCE * is_mid_sentence
        words = []
        if has_changed or not self._running:
            words = yield from self._flush_running()
            self._begin(other if has_changed else talk.language, phrase.origin)
            phrase.is_led_in = False
        self._release(phrase)
        return words

    def _release(self, phrase: _Phrase) -> None:
        """Up to its last breath. What follows that may be another's, and is judged afresh."""
        assert self._running
        stop, silence = phrase.breaths[-1] if phrase.breaths else (len(phrase.audio), 0)
        known, rest = phrase.audio[phrase.is_led_in : stop], phrase.audio[stop:]
        if known:
            self._running.add(np.concatenate(known))
        self._phrase = None
        if rest:
            self._heard -= sum(map(len, rest))
            self._recent.extend(piece[-BLOCK:] for piece in phrase.audio[:stop])
            self.breathe(silence)
            for piece in rest:
                self.add(piece)

    def _begin(self, language: str, origin: int) -> Recognition:
        self.language = self._talk.language = language
        self._running = self._talk.recognisers[language](origin)
        self._running.expect(self._phrases)
        return self._running

    def _flush_running(self) -> Calls[list[Word]]:
        return self._labelled((yield from self._running.flush())) if self._running else []

    def _labelled(self, words: Sequence[Word]) -> list[Word]:
        labelled = []
        for word in words:  # the two recognisers overlap by a lead-in
            start_s = max(word.start_s, self.spoken_until_s)
            end_s = self.spoken_until_s = max(word.end_s, start_s)
            labelled.append(replace(word, start_s=start_s, end_s=end_s, lang=self.language))
            self._talk.last_word = word.text
        return labelled
