"""One session's way from samples to events: a state machine with no I/O, clock or threads."""

from collections.abc import Callable, Generator, Iterator, Sequence
from math import inf
from typing import Any

import numpy as np

from sst.asr.stream import Recognition, Word
from sst.audio import SAMPLE_RATE, Samples
from sst.audio.speech import SpeechDetector
from sst.audio.vad import BLOCK
from sst.cascade.attribution import WaitingWords
from sst.cascade.backlog import Backlog, Break
from sst.cascade.lines import Lines
from sst.cascade.translators import Steps
from sst.config.cascade import EndpointSettings
from sst.events import Event, LineEndReason, SessionWarning, Tentative
from sst.nn.calls import Call


class Flow:
    """Every decision falls on a whole block, so the way the audio is cut changes none."""

    def __init__(
        self,
        recognise: Callable[[int], Recognition],
        lines: Lines,
        endpoint: EndpointSettings,
        language: str,
        consumed: int,
    ) -> None:
        self._recognise, self.lines = recognise, lines
        self._endpoint, self._language = endpoint, language
        self._detector = SpeechDetector(endpoint)
        self._recognition: Recognition | None = None
        self._pending: Samples = np.zeros(0, np.float32)
        self._speakers, self._waiting = lines.speakers, WaitingWords()
        self._has_words = False  # in this stretch of speech
        self._shown_tail = (0, "")
        self.backlog = Backlog()
        self.consumed = consumed

    @property
    def settled(self) -> int:
        """The samples whose words have all been committed."""
        if self._waiting.first:
            return round(self._waiting.first.start_s * SAMPLE_RATE)
        if self._recognition:
            return round(self._recognition.spoken_until_s * SAMPLE_RATE)
        return self.consumed - self._detector.undecided

    @property
    def has_more(self) -> bool:
        return bool(self.backlog) or len(self._pending) >= BLOCK

    def recognise(self) -> Steps:
        """Go through the backlog up to the next decision, after which the lines are translated."""
        while self.has_more:
            if len(self._pending) >= BLOCK:
                if (yield from self._hear_block()):
                    return
            elif (cut := self.backlog.next_break) and self._recognition:
                rest, self._pending = self._pending, self._pending[:0]
                self.consumed += len(rest)
                self._recognition.add(rest)
                if self._speakers:
                    self._speakers.add(rest, self.consumed)
                yield from self._flush(cut.reason)
                return
            elif isinstance(item := self.backlog.take(), Break):
                yield from self._pass(item)
            else:
                self._pending = np.concatenate([self._pending, item])

    def cut_short(self) -> Iterator[Event]:
        """With no model run: write and label what has been committed, and close its line."""
        yield from self.lines.write(self._waiting.take(inf, inf))
        self.lines.close("interrupted")
        yield from self.lines.label(is_pause=True)

    def _hear_block(self) -> Generator[Call | Event, Any, bool]:
        """Gives whether any text may have been decided."""
        block, self._pending = self._pending[:BLOCK].copy(), self._pending[BLOCK:]
        self.consumed += BLOCK
        if self._speakers:
            self._speakers.add(block, self.consumed)
        change = self._detector.hear(block)
        if change == "start":
            block = self._detector.take_onset()
            self._recognition = self._recognise(self.consumed - len(block))
        if self._recognition is None:
            return False
        self._recognition.add(block)
        has_looked = False
        if self._speakers and self._speakers.is_due:
            yield from self._speakers.step()
            has_looked = True
        if change == "pause":
            yield from self._flush("pause")
        elif self._recognition.is_due:
            yield from self._commit((yield from self._recognition.step()))
        elif has_looked or self._waiting.first:
            yield from self._commit([])
        else:
            return False
        return True

    def _pass(self, cut: Break) -> Iterator[Event]:
        self.consumed += len(self._pending) + cut.lost + cut.skipped
        self._pending, self._detector = self._pending[:0], SpeechDetector(self._endpoint)
        if cut.lost:
            message = f"{cut.lost / SAMPLE_RATE:.2f} s of audio did not arrive."
            yield SessionWarning(code="gap", message=message)
        if cut.skipped:
            message = f"{cut.skipped / SAMPLE_RATE:.2f} s of audio were skipped during the outage."
            yield SessionWarning(code="gap", message=message)

    def _flush(self, reason: LineEndReason) -> Steps:
        assert self._recognition
        words = yield from self._recognition.flush()
        if self._speakers:
            yield from self._speakers.catch_up(self._recognition.spoken_until_s)
        self._recognition = None
        yield from self._commit(words, reason)
        if self._speakers:
            self._speakers.end_stretch(self._has_words)
        self._has_words = False

    def _commit(self, words: Sequence[Word], closing: LineEndReason | None = None) -> Steps:
        if self._speakers:
            self._has_words |= bool(words)
            now_s = self.consumed / SAMPLE_RATE
            self._waiting.add(words, now_s)
            words = self._waiting.take(inf if closing else self._speakers.timeline.known_s, now_s)
        yield from self.lines.write(words)
        if closing:
            self.lines.close(closing)
        yield from self.lines.label(is_pause=closing is not None)
        guess = self._waiting.text + (self._recognition.tail if self._recognition else "")
        tail = self.lines.current, guess
        if (tail[1] or self._shown_tail[1]) and (words or tail != self._shown_tail):
            line = tail[0] if tail[1] else self._shown_tail[0]
            yield Tentative(line=line, lang=self._language, text=tail[1])
        self._shown_tail = tail
