"""Recognition of a conversation in two languages.

Speech after a breath is held until its language is known. A change without a breath shows as a
recogniser that stalls. The audio since its last word is then heard again in the other language.
"""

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
# Speech without a word, from which its language is asked for, and at which that is decided.
_STALL, _LONGEST_STALL = 36 * BLOCK, 80 * BLOCK
_CHANGES_WITHIN = 16 * BLOCK  # of the last word's estimated end
_LULL = 4  # times the power of the quietest block there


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


class _Unwritten:
    """The audio that the running recogniser has been given since its last word."""

    def __init__(self, origin: int = 0) -> None:
        self.origin = origin
        self.samples: Samples = np.zeros(0, np.float32)
        self.is_checked = False  # and found to be in the recogniser's language

    def add(self, samples: Samples) -> None:
        self.samples = np.concatenate([self.samples, samples])
        self.drop_before(self.origin + len(self.samples) - 2 * _LONGEST_STALL)

    def drop_before(self, sample: int) -> None:
        if (count := min(sample - self.origin, len(self.samples))) > 0:
            self.origin, self.samples = self.origin + count, self.samples[count:]

    def quietest(self) -> int:
        """The likeliest place of the change. The last lull, so that no word is cut off."""
        blocks = self.samples[: min(_CHANGES_WITHIN, len(self.samples) // BLOCK * BLOCK)]
        power = np.square(blocks).reshape(-1, BLOCK).sum(1)
        return int(np.flatnonzero(power <= _LULL * power.min())[-1]) * BLOCK


class TwoWayRecognition(Recognition):
    def __init__(self, talk: TwoWay, origin: int) -> None:
        self._talk, self._heard = talk, origin
        self._running: Recognition | None = None
        self._phrase: _Phrase | None = None
        self._recent: deque[Samples] = deque(maxlen=_LEAD_IN_BLOCKS)
        self._unwritten = _Unwritten()
        self._is_paused = False
        self._phrases: Phrases = lambda language: ()
        self.spoken_until_s = origin / SAMPLE_RATE
        self.language = talk.language

    @property
    def tail(self) -> str:
        return self._running.tail if self._running else ""

    @property
    def is_due(self) -> bool:
        running = None if self._is_paused else self._running
        return self._is_time_to_look or bool(running and running.is_due)

    @property
    def _is_time_to_look(self) -> bool:
        return self._phrase is not None and self._phrase.length >= _LOOKS[self._phrase.looks]

    def expect(self, phrases: Phrases) -> None:
        self._phrases = phrases

    def continue_after(self, words: Sequence[Word]) -> None:
        if (language := words[-1].lang) and language in self._talk.recognisers:
            self._begin(language, self._heard).continue_after(words)
            self.spoken_until_s = words[-1].end_s

    def add(self, samples: Samples) -> None:
        if self._phrase:
            self._phrase.audio.append(samples)
        elif self._running and not self._is_paused:
            self._give(samples)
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
        if self._running and self._running.is_due and not self._is_paused:
            words += yield from self._check_stall(_STALL)
            words += self._labelled((yield from self._running.step()))
        return words

    def flush(self) -> Calls[list[Word]]:
        return (yield from self._decide_all()) + (yield from self._flush_running())

    def pause(self, silence: int) -> Calls[list[Word]]:
        words = yield from self._decide_all(silence)
        if self._running:
            words += self._labelled((yield from self._running.pause(silence)))
            self.withheld = [replace(word, lang=self.language) for word in self._running.withheld]
            self._talk.last_word += "".join(word.text for word in self.withheld)
        return words

    def resume(self, origin: int) -> bool:
        """Whether the running recogniser goes on is decided with the next phrase's language."""
        self._heard, self._is_paused, self.withheld = origin, True, ()
        return True

    def _decide_all(self, silence: int = 0) -> Calls[list[Word]]:
        words = []
        while self._phrase:
            words += yield from self._look(is_last=True)
        return words + (yield from self._check_stall(_STALL + silence))

    def _check_stall(self, least: int, bar: float = _AFTER_A_CATCH) -> Calls[list[Word]]:
        """If the speech since the last word is in the other language, hear it again in that."""
        unwritten, running = self._unwritten, self._running
        if not running or len(unwritten.samples) < least or unwritten.is_checked:
            return []
        other, lead = yield from self._other_language(unwritten.samples)
        unwritten.is_checked = lead < -_SURE or len(unwritten.samples) >= _LONGEST_STALL
        if lead <= bar:
            return []
        cut = unwritten.quietest()
        origin, samples = unwritten.origin + cut, unwritten.samples[cut:]
        words = self._labelled((yield from running.flush_at(origin)))
        lead_in = np.zeros(min(_LEAD_IN_BLOCKS * BLOCK, origin), np.float32)
        self._begin(other, origin - len(lead_in))
        self._give(np.concatenate([lead_in, samples]))
        return words

    def _other_language(self, samples: Samples) -> Calls[tuple[str, float]]:
        """The language that is not being spoken, and by how many nats it leads in `samples`."""
        talk = self._talk
        scores = yield from talk.identify(samples, tuple(talk.recognisers))
        other = next(language for language in scores if language != talk.language)
        return other, scores[other] - scores[talk.language]

    def _look(self, is_last: bool) -> Calls[list[Word]]:
        phrase, talk = self._phrase, self._talk
        assert phrase
        other, lead = yield from self._other_language(np.concatenate(phrase.audio))
        phrase.looks = sum(phrase.length >= look for look in _LOOKS)
        if abs(lead) < _SURE and phrase.looks < len(_LOOKS) and not is_last:
            return []
        is_mid_sentence = not is_punctuation((talk.last_word + self.tail)[-1:])
        has_changed = lead > phrase.bar + _MID_SENTENCE * is_mid_sentence
        words = []
        if has_changed and not self._is_paused:  # it may have changed just before the breath
            self._unwritten.is_checked = False
            words = yield from self._check_stall(_LOOKS[0], _SURE)
            has_changed = talk.language != other
        if self._is_paused and self._running:
            withheld, self._is_paused = self._running.withheld, False
            if has_changed or not self._running.resume(phrase.origin):
                words, self._running = self._labelled(withheld), None
        if has_changed or not self._running:
            words += yield from self._flush_running()
            self._begin(other if has_changed else talk.language, phrase.origin)
            phrase.is_led_in = False
        self._release(phrase, is_clear=(lead > 0) == (talk.language == other))
        return words

    def _release(self, phrase: _Phrase, is_clear: bool) -> None:
        """Up to its last breath. What follows that may be another's, and is judged afresh."""
        assert self._running
        stop, silence = phrase.breaths[-1] if phrase.breaths else (len(phrase.audio), 0)
        known, rest = phrase.audio[phrase.is_led_in : stop], phrase.audio[stop:]
        if known:
            self._unwritten = _Unwritten(phrase.origin + phrase.is_led_in * len(phrase.audio[0]))
            self._give(np.concatenate(known))
            self._unwritten.is_checked = is_clear
        self._phrase = None
        if rest:
            self._heard -= sum(map(len, rest))
            self._recent.extend(piece[-BLOCK:] for piece in phrase.audio[:stop])
            self.breathe(silence)
            for piece in rest:
                self.add(piece)

    def _give(self, samples: Samples) -> None:
        assert self._running
        self._running.add(samples)
        self._unwritten.add(samples)
        self._unwritten.drop_before(round(self._running.spoken_until_s * SAMPLE_RATE))

    def _begin(self, language: str, origin: int) -> Recognition:
        self.language = self._talk.language = language
        self._running = self._talk.recognisers[language](origin)
        self._running.expect(self._phrases)
        self._unwritten = _Unwritten(origin)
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
        if labelled and self._running:
            self._unwritten.drop_before(round(self._running.spoken_until_s * SAMPLE_RATE))
            self._unwritten.is_checked = False
        return labelled
