"""Leaving out what was said during segments for which the reference has no text."""

from collections.abc import Sequence

import numpy as np

from sst.errors import InputError
from sst.evaluation.log import Log, Unit
from sst.evaluation.metrics import Numbers
from sst.evaluation.reference import Reference, Segment

_INSIDE_WORD_S = 0.05  # before its end, which may fall exactly between two segments


def covered_units(log: Log, reference: Reference, target: str | None = None) -> list[Unit]:
    """The units of the transcript, or of a translation, that the reference can judge.

    A unit is left out if a segment without text is nearer to it in time than any with text.
    """

    def has_text(segment: Segment) -> bool:
        text = segment.translations.get(target) if target else segment.text
        return bool(text and text.strip())

    covered = list(filter(has_text, reference.segments))
    blank = [segment for segment in reference.segments if not has_text(segment)]
    units = log.units(target)
    if not (covered and blank and units):
        return units
    times = _spoken_times(log, target)
    if len(times) < len(units):
        raise InputError(
            f"{reference.name} has no {'translation' if target else 'text'} for the segment at "
            f"{blank[0].start:g} s, and {log.name} has no times to tell which words belong to it"
        )
    is_covered = _distances(times, covered) <= _distances(times, blank)
    return [unit for unit, keep in zip(units, is_covered, strict=True) if keep]


def _spoken_times(log: Log, target: str | None) -> Numbers:
    """By the word's own time, or else spread evenly over its line. Units with neither get none."""
    times = []
    for number, units in log.units_by_line(target).items():
        line = log.lines[number]
        for index, unit in enumerate(units):
            if target is None and unit.legible.spoken_s is not None:
                times.append(unit.legible.spoken_s - _INSIDE_WORD_S)
            elif line.start_s is not None and line.end_s is not None:
                times.append(
                    line.start_s + (line.end_s - line.start_s) * (index + 0.5) / len(units)
                )
    return np.array(times)


def _distances(times: Numbers, segments: Sequence[Segment]) -> Numbers:
    """From each time to the nearest segment; 0 inside one."""
    starts, ends = np.array(sorted((segment.start, segment.end) for segment in segments)).T
    begun = np.searchsorted(starts, times, side="right")
    last_end = np.concatenate([[-np.inf], np.maximum.accumulate(ends)])[begun]
    next_start = np.concatenate([starts, [np.inf]])[begun]
    distances: Numbers = np.minimum(np.maximum(times - last_end, 0), next_start - times)
    return distances
