"""What a log shows by itself: whether text was taken back, and how fast it was made."""

from sst.evaluation.log import Log
from sst.evaluation.metrics.measure import Measure, Measures, ratio


def erasure(log: Log, target: str | None) -> Measures:
    """Units withdrawn for each one that stayed: of the translation, if there is one."""
    if target is None:
        return {"erasure": _erasure(log, None)}
    return {"erasure": _erasure(log, target), "source_erasure": _erasure(log, None)}


def real_time_factor(log: Log) -> Measures:
    clocks = [(m.wall_s, m.audio_s) for m in log.moments if m.wall_s and m.audio_s]
    return {"rtf": ratio(clocks[-1:], "wall_s/audio_s")}


def _erasure(log: Log, target: str | None) -> Measure:
    rows = [(track.erased, len(track.units(n))) for n, track in log.tracks(target).items()]
    return ratio(rows, "per:final-unit|tentative:ignored")
