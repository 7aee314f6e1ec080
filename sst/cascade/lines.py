"""Committed words into lines, and each line into its translations."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sst.asr.stream import Word
from sst.cascade.endpointing import ends_sentence, is_too_long
from sst.cascade.translators import History, Steps, Translations, Translators
from sst.events import Event, LineEnd, LineEndReason, Source
from sst.stable.units import is_punctuation


@dataclass
class _Line:
    number: int
    translations: Translations
    said: Word  # all of its words as one
    translated: str = ""
    reason: LineEndReason | None = None

    def end(self, reason: LineEndReason) -> LineEnd:
        start_s, end_s = round(self.said.start_s, 3), round(self.said.end_s, 3)
        return LineEnd(line=self.number, start_s=start_s, end_s=end_s, reason=reason)


class Lines:
    def __init__(self, source: str, translators: Translators, longest_s: float, first: int) -> None:
        self._source, self._translators, self._longest_s = source, translators, longest_s
        self._next_number, self._history = first, History()
        self._unended: deque[_Line] = deque()

    @property
    def current(self) -> int:
        """The line that the next word is likely to join."""
        return self._open.number if self._open else self._next_number

    @property
    def _open(self) -> _Line | None:
        return self._unended[-1] if self._unended and not self._unended[-1].reason else None

    def write(self, words: Iterable[Word]) -> Iterator[Source]:
        for word in words:
            line, text = self._open, word.text
            if is_punctuation(text):
                if line is None:
                    continue  # its word's line has ended
            elif line and is_too_long(line.said, word, self._longest_s):
                line.reason, line = "limit", None
            if line is None:
                text = text.lstrip()
                line = self._begin(word.start_s)
            line.said = Word(line.said.text + text, line.said.start_s, word.end_s)
            if ends_sentence(line.said.text, self._source):
                line.reason = "sentence"
            start_s, end_s = round(word.start_s, 3), round(word.end_s, 3)
            yield Source(
                line=line.number, lang=self._source, text=text, start_s=start_s, end_s=end_s
            )

    def close(self, reason: LineEndReason) -> None:
        if self._open:
            self._open.reason = reason

    def translate(self) -> Steps:
        """Catch up with the source, and end the lines that are closed."""
        while self._unended:
            line = self._unended[0]
            reason = line.reason  # it may be closed while its translator's server is down
            if not reason and line.translated == line.said.text:
                return
            line.translated = line.said.text
            yield from line.translations.advance(line.translated, reason is not None)
            if reason:
                yield self._unended.popleft().end(reason)

    def give_up(self, before_s: float) -> list[LineEnd]:
        """End the closed lines that were spoken before `before_s`, as they stand."""
        ends = []
        while self._unended and self._unended[0].reason and self._unended[0].said.end_s < before_s:
            ends.append(self._unended.popleft().end("interrupted"))
        return ends

    def abandon(self) -> Iterator[Event]:
        """End every line as it stands, with no model run."""
        while self._unended:
            yield self._unended.popleft().end("interrupted")

    def _begin(self, start_s: float) -> _Line:
        number = self._next_number
        self._next_number += 1
        translations = self._translators.begin(number, self._history)
        self._unended.append(_Line(number, translations, Word("", start_s, 0)))
        return self._unended[-1]
