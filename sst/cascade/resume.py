"""Where a session that is cut off in mid-speech is taken up again.

A word's end is only an estimate, and audio cut there may repeat the word or lose the next. So the
last seconds are heard again with their words forced, as when the recogniser's window rolls.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sst.asr.stream import Word
from sst.audio import SAMPLE_RATE, Samples
from sst.events import Source
from sst.stable.vocabulary import is_punctuation

_OVERLAP_S = 1.5
_MARGIN_S = 0.08  # before a word's start
_FARTHEST = 30 * SAMPLE_RATE  # behind the audio, however long no word comes


@dataclass(frozen=True, kw_only=True)
class Resume:
    """Where an earlier session stopped, for one that carries on its numbers and clocks."""

    next_line: int = 1
    next_speaker: int = 1
    samples: int = 0
    audio_s: float = 0.0
    wall_s: float = 0.0
    spoken: Sequence[Source] = ()  # its last words: those after `samples` are not given again


class ResumePoint:
    """Follows the words as they are written, to tell from which sample a restart would begin."""

    def __init__(self, start: int) -> None:
        self._start = start
        self._words: deque[Word] = deque()

    def start(self, consumed: int) -> int:
        """The first sample that would be needed again."""
        return max(self._start, consumed - _FARTHEST)

    def begin(self, start: int) -> None:
        """With a new stretch of speech."""
        self._start = max(self._start, start)
        self._words.clear()

    def note(self, words: Iterable[Word]) -> None:
        for word in words:
            if is_punctuation(word.text):
                continue
            self._words.append(word)
            while len(self._words) > 1 and (
                self._words[0].lang != word.lang
                or self._words[1].start_s <= word.end_s - _OVERLAP_S
            ):
                self._words.popleft()
                start = round((self._words[0].start_s - _MARGIN_S) * SAMPLE_RATE)
                self._start = max(self._start, start)


class Replay:
    """The audio after `start` whose words were shown before."""

    def __init__(self, start: int, spoken: Iterable[Source]) -> None:
        start_s = round(start / SAMPLE_RATE, 3)  # as the events' times are
        timed = (Word(x.text, x.start_s or 0, x.end_s or 0, x.lang) for x in spoken)
        later = [word for word in timed if word.end_s > start_s]
        self.start = start
        self.until = round(later[-1].end_s * SAMPLE_RATE) if later else start
        self.words = [word for word in later if word.start_s >= start_s]
        while self.words and is_punctuation(self.words[0].text):
            del self.words[0]
        self.audio: list[Samples] = []

    def break_off(self) -> None:
        """Some of it will not come. The rest is only passed over."""
        self.words = []
