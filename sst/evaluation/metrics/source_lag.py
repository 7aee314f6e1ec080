"""How long after it was spoken each word of the transcript was committed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sst.evaluation.log import Clock, Log
from sst.evaluation.metrics.measure import Measures, mean, percentile, ratio
from sst.evaluation.metrics.words import WordPair


class Lag(NamedTuple):
    segment: int
    at_s: float
    lag_s: float


def word_lags(pairs: Sequence[WordPair], clock: Clock) -> list[Lag]:
    return [
        Lag(pair.segment, pair.spoken_s, shown - pair.spoken_s)
        for pair in pairs
        if pair.is_correct
        and pair.spoken_s is not None
        and (shown := pair.unit.legible.on(clock)) is not None
    ]


def source_lag(pairs: Sequence[WordPair], clock: Clock) -> Measures:
    groups = defaultdict(list)
    for lag in word_lags(pairs, clock):
        groups[lag.segment].append(lag.lag_s)
    signature = f"words:correct|from:reference-word-end|clock:{clock}"
    return {
        "source_lag_s": ratio([(sum(lags), len(lags)) for lags in groups.values()], signature),
        "source_lag_median_s": percentile(groups.values(), 50, signature),
        "source_lag_p90_s": percentile(groups.values(), 90, signature),
    }


def estimated_lag(log: Log) -> Measures:
    """For references without word times. It trusts the recogniser, and so has its own name."""
    rows = []
    for units in log.units_by_line().values():
        moments = [unit.legible for unit in units if unit.is_word]
        lags = [m.audio_s - m.spoken_s for m in moments if m.audio_s and m.spoken_s is not None]
        rows.append((sum(lags), len(lags)))
    return {"estimated_source_lag_s": ratio(rows, "words:all|from:event-end_s|clock:audio_s")}


def commit_size(log: Log) -> Measures:
    """Words or characters that appear at once, however many events carry them."""
    sizes = Counter(unit.legible.audio_s for unit in log.units() if unit.is_word)
    del sizes[None]
    return {"units_per_commit": mean(sizes.values(), "commit:same-audio_s|punctuation:no")}
