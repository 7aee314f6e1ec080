"""Notices speech for which the recogniser wrote no words."""

from collections import deque
from collections.abc import Iterable, Iterator

from sst.asr.stream import Word
from sst.audio import SAMPLE_RATE
from sst.audio.vad import BLOCK
from sst.events import SessionWarning
from sst.stable.vocabulary import is_punctuation

_BLOCK_S = BLOCK / SAMPLE_RATE
_LEAST_S = 2.0  # of speech between two words. Word times are estimates, and fillers get no text.
_LEAST_ALONE_S = 0.8  # of speech that has silence on both sides
_LONGEST_WAIT_S = 8.0  # for a word, before the reader is told


class UnclearSpeech:
    """Gives one warning for each run of such speech."""

    def __init__(self) -> None:
        self._unexplained: deque[float] = deque()  # the times of voiced blocks after the last word
        self._has_words = self._has_warned = False

    def hear(self, now_s: float) -> None:
        """A voiced block has ended at `now_s`."""
        if not self._has_warned:
            self._unexplained.append(now_s)

    def after_step(self, now_s: float) -> Iterator[SessionWarning]:
        """The recogniser has just had its chance at all the speech so far."""
        return self._warn(now_s, _LONGEST_WAIT_S)

    def before(self, words: Iterable[Word]) -> Iterator[SessionWarning]:
        for word in words:
            if not is_punctuation(word.text):
                yield from self._warn(word.start_s, _LEAST_S)
                while self._unexplained and self._unexplained[0] <= word.end_s:
                    self._unexplained.popleft()
                self._has_words, self._has_warned = True, False

    def pause(self, now_s: float) -> Iterator[SessionWarning]:
        """No more words will come for the speech so far."""
        yield from self._warn(now_s, _LEAST_S if self._has_words else _LEAST_ALONE_S)
        self._unexplained.clear()
        self._has_words = self._has_warned = False

    def _warn(self, until_s: float, least_s: float) -> Iterator[SessionWarning]:
        times = self._unexplained
        if len(times) * _BLOCK_S >= least_s and times[round(least_s / _BLOCK_S) - 1] <= until_s:
            minutes, seconds = divmod(int(times[0]), 60)
            message = f"Speech at {minutes}:{seconds:02} could not be made out, and has no text."
            times.clear()
            self._has_warned = True
            yield SessionWarning(code="unclear", message=message)
