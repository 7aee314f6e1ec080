"""When each part of a line was spoken, and when its subtitle is therefore shown."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sst.captions.lines import Line, Spoken

LONGEST_S = 7.0
LEAST_S = 5 / 6
HURRIED_S = 0.5  # the least, once that would hold the next subtitle up for over MOST_DELAY_S
MOST_DELAY_S = 0.5
LINGER_S = 0.5  # after the last word, if nothing follows
GAP_S = 0.08  # two frames, so that the eye sees the change
_UNTIMED_CHARACTERS_PER_S = 15


class Span(NamedTuple):
    start_s: float
    end_s: float


class Subtitle(NamedTuple):
    start_s: float
    end_s: float
    rows: tuple[str, ...]
    speaker: str


class SpeechClock:
    """Maps a stretch of a line's text, in any language, to the same share of its speech."""

    def __init__(self, line: Line, length: int, not_before_s: float) -> None:
        """`length` is that of the text. A line without times starts at `not_before_s`."""
        size = len(line.source)
        guess = Spoken(0, size, not_before_s, not_before_s + length / _UNTIMED_CHARACTERS_PER_S)
        self._words: list[Spoken] = []
        latest_s = 0.0
        for word in line.spoken or [guess]:
            start_s = max(word.start_s, latest_s)
            latest_s = max(word.end_s, start_s)
            self._words.append(Spoken(word.first, word.stop, start_s, latest_s))
        self._firsts = [word.first for word in self._words]
        self._stops = [word.stop for word in self._words]
        self._scale = size / length

    def span(self, first: int, stop: int) -> Span:
        left, right = first * self._scale, stop * self._scale
        begins_in = min(bisect_right(self._stops, left), len(self._words) - 1)
        ends_in = max(bisect_left(self._firsts, right) - 1, begins_in)
        return Span(self._time(begins_in, left), self._time(ends_in, right))

    def _time(self, index: int, at: float) -> float:
        word = self._words[index]
        share = min(max((at - word.first) / (word.stop - word.first), 0), 1)
        return word.start_s + share * (word.end_s - word.start_s)


def scheduled(spoken: Iterable[Subtitle]) -> Iterator[Subtitle]:
    """Subtitles with the times of their speech, given times to be read in that never overlap."""
    last = None
    for subtitle in spoken:
        if last:
            unhurried_s = min(last.start_s + LEAST_S, subtitle.start_s + MOST_DELAY_S)
            start_s = max(subtitle.start_s, unhurried_s, last.start_s + HURRIED_S)
            subtitle = subtitle._replace(start_s=start_s)
            yield _ended(last, min(start_s, max(start_s - GAP_S, last.start_s + LEAST_S)))
        last = subtitle
    if last:
        yield _ended(last, last.start_s + LONGEST_S)


def _ended(subtitle: Subtitle, latest_s: float) -> Subtitle:
    wanted_s = max(subtitle.end_s + LINGER_S, subtitle.start_s + LEAST_S)
    return subtitle._replace(end_s=min(wanted_s, latest_s, subtitle.start_s + LONGEST_S - GAP_S))


def clock_time(seconds: float) -> str:
    """hh:mm:ss.ttt"""
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
