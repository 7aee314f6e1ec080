"""Where each word goes on a strip that shows when it was spoken, committed and translated."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from sst.evaluation.log import Clock, Unit, joined
from sst.evaluation.scoring import Analysis
from sst.languages import english_name, is_spaced

MAX_S = 600
ROW = 18
_PIXELS_A_SECOND = 130
_PIXELS_A_UNIT = 70
_LETTER = 7.3  # of the strip's fixed-width type
_MARGIN = 10


class Label(NamedTuple):
    text: str
    time: float
    x: float
    row: int
    line: int


class WordStrip(NamedTuple):
    title: str
    labels: list[Label]
    rows: int


@dataclass(frozen=True)
class WordTimeline:
    lanes: list[WordStrip]
    ticks: list[tuple[int, float]]  # a time and its x
    width: float
    unit: str


def timeline(analysis: Analysis, clock: Clock) -> WordTimeline:
    """Lays out the words. Text input shows only its first line, as each restarts the clock."""
    log, reference, target = analysis.log, analysis.reference, analysis.target
    scale = _PIXELS_A_UNIT if clock == "read" else _PIXELS_A_SECOND
    spoken = [
        (span.text, span.end, number)
        for number, segment in enumerate(reference.segments, start=1)
        for span in segment.words
    ]
    lanes = [_lane("Spoken: the end of each reference word", spoken, scale)]
    for track, language in {None: reference.language, target: target or reference.language}.items():
        units = log.units(track)
        if clock == "read":
            units = [unit for unit in units if unit.line == min(log.lines)]
        title = f"{'Translated into' if track else 'Committed in'} {english_name(language)}"
        lanes.append(_lane(title, _timed(units, language, clock, track is None), scale))
    labels = [label for lane in lanes for label in lane.labels]
    last = max((label.time for label in labels), default=0)
    return WordTimeline(
        lanes=[lane for lane in lanes if lane.labels],
        ticks=[(time, _MARGIN + time * scale) for time in range(int(last) + 1)],
        width=max((label.x + _width(label.text) for label in labels), default=0) + 4 * _MARGIN,
        unit="" if clock == "read" else " s",
    )


def _timed(
    units: list[Unit], language: str, clock: Clock, is_source: bool
) -> list[tuple[str, float, int]]:
    """At the moments that the lags use. Characters that came together stay together."""
    timed = [
        (unit.text, time, unit.line)
        for unit in units
        if (time := (unit.legible if is_source else unit.complete).on(clock)) is not None
    ]
    if is_spaced(language):
        return timed
    return [
        (joined([text for text, _, _ in group], language), time, line)
        for (time, line), group in groupby(timed, key=lambda each: each[1:])
    ]


def _lane(title: str, words: Iterable[tuple[str, float, int]], scale: float) -> WordStrip:
    """Each word takes the first row with room for it."""
    labels: list[Label] = []
    free_from: list[float] = []
    for text, time, line in sorted(words, key=lambda word: word[1]):
        if time > MAX_S:
            break
        x = round(_MARGIN + time * scale, 1)
        below = labels[-1].row + 1 if labels and labels[-1].x == x else 0  # keeps reading order
        rows = range(below, len(free_from))
        row = next((row for row in rows if free_from[row] <= x), len(free_from))
        free_from[row : row + 1] = [x + _width(text)]
        labels.append(Label(text, time, x, row, line))
    return WordStrip(title, labels, len(free_from))


def _width(text: str) -> float:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return (len(text) + wide + 1) * _LETTER
