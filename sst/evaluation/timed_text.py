"""A reference transcript as the translator's input, with each word at the time it was said."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate

import numpy as np

from sst.evaluation.log import TIMED_TEXT
from sst.evaluation.reference import Reference, Segment, Span
from sst.events import Event, LineEnd, SessionStart, Source

Translate = Callable[[list[str]], Iterable[Event]]


def run_timed_text(translate: Translate, reference: Reference) -> Iterator[Event]:
    """A line for each segment. The events get `audio_s` in place of `read`, and no wall clock."""
    segments = reference.segments
    fed = [0] * len(segments)
    now = 0.0
    for event in translate([" ".join((segment.text or "").split()) for segment in segments]):
        if isinstance(event, SessionStart):
            event = replace(event, models={**event.models, "asr": TIMED_TEXT})
        elif isinstance(event, Source):
            fed[event.line - 1] += _length(event.text)
            now = max(now, spoken_by(segments[event.line - 1], fed[event.line - 1]))
        elif isinstance(event, LineEnd):
            segment = segments[event.line - 1]
            event = replace(event, start_s=segment.start, end_s=segment.end)
        yield replace(event, audio_s=round(now, 3), read=None, wall_s=None)


def spoken_by(segment: Segment, characters: int) -> float:
    """When that many characters had been said, at an even pace within each word or clause."""
    text = segment.text or ""
    spans = segment.words or segment.clauses or (Span(text, segment.start, segment.end),)
    ends = list(accumulate(_length(span.text) for span in spans))
    # The parts may be punctuated differently from the whole.
    position = characters * ends[-1] / max(_length(text), 1)
    index = min(int(np.searchsorted(ends, position)), len(spans) - 1)
    span = spans[index]
    left = (ends[index] - position) / max(_length(span.text), 1)
    return span.end - left * (span.end - span.start)


def _length(text: str) -> int:
    return len("".join(text.split()))
