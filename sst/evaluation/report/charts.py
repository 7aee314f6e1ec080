"""Which plots an evaluation gets: its frontiers, and the lag over the length of one talk."""

from collections.abc import Iterator, Sequence

from sst.evaluation.analysis import Analysis
from sst.evaluation.evaluate import Result
from sst.evaluation.log import Clock
from sst.evaluation.metrics.latency import line_lags, segment_lags
from sst.evaluation.metrics.source_lag import Lag, word_lags
from sst.evaluation.report import plots, titles

_SIZE = (6.0, 3.8)


def frontiers(results: Sequence[Result]) -> Iterator[str]:
    """`results` share a target language."""
    scores = [result.scores for result in results]
    for qualities, lags in (titles.RECOGNITION, titles.TRANSLATION):
        quality, lag = titles.first_present(qualities, scores), titles.first_present(lags, scores)
        if quality is None or lag is None:
            continue
        marks = [
            plots.Mark(result.point.label, each[lag], each[quality], each.intervals[quality])
            for result, each in zip(results, scores, strict=True)
            if lag in each and quality in each
        ]
        with plots.figure(*_SIZE) as figure:
            axes = figure.subplots()
            plots.draw_frontier(axes, marks, quality in titles.LOWER_IS_BETTER, plots.COLOURS[0])
            axes.set(xlabel=titles.title(lag), ylabel=titles.title(quality))
            drawn = plots.svg(figure)
        yield drawn


def lags_over_talk(talks: dict[str, Analysis], clock: Clock) -> Iterator[str]:
    """`talks` is one recording, by the label of each point."""
    labels = list(talks)
    stride = -(-len(labels) // len(plots.COLOURS))
    shown = {label: talks[label] for label in labels[::stride]}
    kinds = {
        "Lag of each source word, s": {k: word_lags(a.pairs, clock) for k, a in shown.items()},
        "LAAL of each translated segment, s": {k: _translated(a, clock) for k, a in shown.items()},
    }
    for title, series in kinds.items():
        if filled := {label: lags for label, lags in series.items() if lags}:
            with plots.figure(*_SIZE) as figure:
                axes = figure.subplots()
                plots.draw_lags(axes, filled)
                axes.set_ylabel(title)
                figure.legend(loc="outside upper center", ncols=3, fontsize=8)
                drawn = plots.svg(figure)
            yield drawn


def _translated(analysis: Analysis, clock: Clock) -> list[Lag]:
    if analysis.target is None:
        return []
    return segment_lags(analysis.cuts, clock) or line_lags(analysis.log, analysis.target, clock)
