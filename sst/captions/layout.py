"""One line's words into subtitles of one or two rows, by the breaks that cost least in all."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sst.captions.breaks import Word
from sst.captions.timing import LEAST_S, LONGEST_S, Span

# In the units of `Break`.
_SUBTITLE_COST = 6
_BETWEEN_SUBTITLES = 1.5  # times the cost of the same break between rows
_UNEVEN_ROWS_COST = 6
_SCRAP_COST = 12  # of a subtitle that is nearly empty, or gone at once
_SCRAP_SHARE = 0.5  # of a row
_OVERTIME_COST = 120  # for each word of a subtitle whose speech outlasts it


class Block(NamedTuple):
    """A subtitle as indices of words. Its second row begins at `middle`, unless that is `stop`."""

    first: int
    middle: int
    stop: int


def lay_out(words: Sequence[Word], times: Sequence[Span], width: int) -> list[Block]:
    reach = _row_stops(words, width)
    # For each word, the cheapest way to set those before it: its cost and its last block.
    best = [(0.0, Block(0, 0, 0))] + [(math.inf, Block(0, 0, 0))] * len(words)
    for first, word in enumerate(words):
        so_far = best[first][0] + _SUBTITLE_COST + _BETWEEN_SUBTITLES * word.cost * (first > 0)
        for stop in range(first + 1, reach[reach[first]] + 1):
            seconds = times[stop - 1].end_s - times[first].start_s
            if seconds > LONGEST_S and stop > first + 1:
                cost = so_far + _OVERTIME_COST * (stop - first)
            else:
                length = words[stop - 1].stop - word.first
                fullness = min(length / (_SCRAP_SHARE * width), seconds / LEAST_S, 1)
                cost = so_far + _SCRAP_COST * (1 - fullness)
            if cost >= best[stop][0]:
                continue
            row_cost, middle = _best_rows(words, reach, first, stop)
            best[stop] = min(best[stop], (cost + row_cost, Block(first, middle, stop)))
    blocks, stop = [], len(words)
    while stop:
        blocks.append(best[stop][1])
        stop = blocks[-1].first
    return blocks[::-1]


def _row_stops(words: Sequence[Word], width: int) -> list[int]:
    """For a row that begins at each word, the first word that it cannot hold."""
    stops, stop = [], 0
    for word in words:
        while stop < len(words) and words[stop].stop - word.first <= width:
            stop += 1
        stops.append(stop)
    return [*stops, len(words)]


def _best_rows(words: Sequence[Word], reach: list[int], first: int, stop: int) -> tuple[float, int]:
    if stop <= reach[first]:
        return 0.0, stop
    left, right = words[first].first, words[stop - 1].stop
    choices = []
    for middle in range(reach[first], first, -1):
        if reach[middle] < stop:
            break
        unevenness = abs(left + right - 2 * words[middle].first) / (right - left)
        choices.append((words[middle].cost + _UNEVEN_ROWS_COST * unevenness, middle))
    return min(choices)
