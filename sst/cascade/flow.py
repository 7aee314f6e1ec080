"""One session's way from samples to events: a state machine with no I/O, clock or threads."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from sst.asr.stream import Recognition, Word
from sst.audio import SAMPLE_RATE, Samples
from sst.audio.speech import SpeechDetector
from sst.audio.vad import BLOCK
from sst.cascade.lines import Lines
from sst.cascade.translators import Steps
from sst.config.cascade import EndpointSettings
from sst.events import Event, LineEndReason, Tentative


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
        self._recognise, self._lines = recognise, lines
        self._endpoint, self._language = endpoint, language
        self._detector = SpeechDetector(endpoint)
        self._recognition: Recognition | None = None
        self._pending: Samples = np.zeros(0, np.float32)
        self._shown_tail = (0, "")
        self.consumed = consumed

    @property
    def settled(self) -> int:
        """The samples whose words have all been committed."""
        if self._recognition:
            return round(self._recognition.spoken_until_s * SAMPLE_RATE)
        return self.consumed - self._detector.undecided

    def hear(self, samples: Samples) -> Steps:
        self._pending = np.concatenate([self._pending, samples])
        while len(self._pending) >= BLOCK:
            block, self._pending = self._pending[:BLOCK].copy(), self._pending[BLOCK:]
            self.consumed += BLOCK
            change = self._detector.hear(block)
            if change == "start":
                block = self._detector.take_onset()
                self._recognition = self._recognise(self.consumed - len(block))
            if self._recognition is None:
                continue
            self._recognition.add(block)
            if change == "pause":
                yield from self._flush("pause")
            elif self._recognition.is_due:
                yield from self._commit((yield from self._recognition.step()))

    def break_off(self, reason: LineEndReason) -> Steps:
        """Commit and translate all that has been heard; what follows is heard afresh."""
        rest, self._pending = self._pending, self._pending[:0]
        self.consumed += len(rest)
        self._detector = SpeechDetector(self._endpoint)
        if self._recognition:
            self._recognition.add(rest)
            yield from self._flush(reason)

    def abandon(self) -> Iterator[Event]:
        return self._lines.abandon()

    def _flush(self, reason: LineEndReason) -> Steps:
        assert self._recognition
        words = yield from self._recognition.flush()
        self._recognition = None
        yield from self._commit(words, reason)

    def _commit(self, words: Sequence[Word], closing: LineEndReason | None = None) -> Steps:
        yield from self._lines.write(words)
        if closing:
            self._lines.close(closing)
        tail = self._lines.current, self._recognition.tail if self._recognition else ""
        if (tail[1] or self._shown_tail[1]) and (words or tail != self._shown_tail):
            line = tail[0] if tail[1] else self._shown_tail[0]
            yield Tentative(line=line, lang=self._language, text=tail[1])
        self._shown_tail = tail
        yield from self._lines.translate()
