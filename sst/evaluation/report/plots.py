"""The report's plots, as reproducible SVG: quality against lag, and lag over a talk."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sst.evaluation.evaluate import Result
from sst.evaluation.log import Clock
from sst.evaluation.metrics.latency import line_lags, segment_lags
from sst.evaluation.metrics.transcript import Lag, word_lags
from sst.evaluation.report import titles
from sst.evaluation.scoring import Analysis

# Okabe and Ito's palette, which survives colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "sst",
    "text.parse_math": False,
}
_MAX_LABELS = 16
_BINS = 30


class Mark(NamedTuple):
    label: str
    lag: float
    quality: float
    interval: Sequence[float] | None = None  # of the quality


@contextmanager
def figure(width: float, height: float) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE):
        yield Figure((width, height), layout="constrained")


def svg(drawn: Figure) -> str:
    """The figure as SVG. Call it inside `figure`, whose style also governs saving."""
    text = io.StringIO()
    drawn.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return "<svg" + text.getvalue().partition("<svg")[2]


def best_marks(marks: Sequence[Mark], lower_is_better: bool) -> list[Mark]:
    """Those that no other beats on both lag and quality, quickest first."""
    sign = -1 if lower_is_better else 1
    best: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: (mark.lag, -sign * mark.quality)):
        if not best or sign * mark.quality > sign * best[-1].quality:
            best.append(mark)
    return best


def draw_frontier(
    axes: Axes, marks: Sequence[Mark], lower_is_better: bool, colour: str, name: str | None = None
) -> None:
    best = best_marks(marks, lower_is_better)
    axes.plot([mark.lag for mark in best], [mark.quality for mark in best], color=colour, lw=1.2)
    lags, qualities = [mark.lag for mark in marks], [mark.quality for mark in marks]
    axes.scatter(lags, qualities, color=colour, s=22, zorder=3, label=name)
    labels: dict[tuple[float, float], list[str]] = {}
    for mark in marks:
        if mark.interval:
            low, high = mark.interval
            axes.vlines(mark.lag, low, high, colors=colour, alpha=0.3, lw=2)
        if len(marks) <= _MAX_LABELS or mark in best:
            labels.setdefault((mark.lag, mark.quality), []).append(mark.label)
    for place, names in labels.items():
        text = names[0] + (f" and {len(names) - 1} more" if names[1:] else "")
        offset = (5, 5) if lower_is_better else (5, -10)  # the side that the line leaves free
        axes.annotate(text, place, offset, textcoords="offset points", fontsize=8, color=colour)
    axes.margins(x=0.15)


def draw_lags(axes: Axes, series: Mapping[str, Sequence[Lag]]) -> None:
    """Each lag as a dot, and their means over equal stretches of the talk as a line."""
    for index, (label, lags) in enumerate(series.items()):
        colour = COLOURS[index % len(COLOURS)]
        times, values = np.array([(lag.at_s, lag.lag_s) for lag in lags]).T
        bins = np.digitize(times, np.linspace(0, times.max(), _BINS, endpoint=False))
        groups = [bins == each for each in np.unique(bins)]
        axes.scatter(times, values, color=colour, s=7, alpha=0.3, lw=0, rasterized=len(lags) > 2000)
        means = [times[group].mean() for group in groups], [values[g].mean() for g in groups]
        axes.plot(*means, color=colour, lw=1.4, label=label)
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
    axes.set_xlabel("Position in the talk, s")


_SIZE = (6.0, 3.8)


def frontiers(results: Sequence[Result]) -> Iterator[str]:
    """Plots of quality against lag, for results that share a target language."""
    scores = [result.scores for result in results]
    for qualities, lags in (titles.RECOGNITION, titles.TRANSLATION):
        quality, lag = titles.first_present(qualities, scores), titles.first_present(lags, scores)
        if quality is None or lag is None:
            continue
        marks = [
            Mark(result.point.label, each[lag], each[quality], each.intervals[quality])
            for result, each in zip(results, scores, strict=True)
            if lag in each and quality in each
        ]
        with figure(*_SIZE) as canvas:
            axes = canvas.subplots()
            draw_frontier(axes, marks, quality in titles.LOWER_IS_BETTER, COLOURS[0])
            axes.set(xlabel=titles.title(lag), ylabel=titles.title(quality))
            drawn = svg(canvas)
        yield drawn


def lags_over_talk(talks: dict[str, Analysis], clock: Clock) -> Iterator[str]:
    """Plots of the lag over one recording. `talks` has its analysis at each point."""
    labels = list(talks)
    stride = -(-len(labels) // len(COLOURS))
    shown = {label: talks[label] for label in labels[::stride]}
    kinds = {
        "Lag of each source word, s": {k: word_lags(a.pairs, clock) for k, a in shown.items()},
        "LAAL of each translated segment, s": {k: _translated(a, clock) for k, a in shown.items()},
    }
    for title, series in kinds.items():
        if filled := {label: lags for label, lags in series.items() if lags}:
            with figure(*_SIZE) as canvas:
                axes = canvas.subplots()
                draw_lags(axes, filled)
                axes.set_ylabel(title)
                canvas.legend(loc="outside upper center", ncols=3, fontsize=8)
                drawn = svg(canvas)
            yield drawn


def _translated(analysis: Analysis, clock: Clock) -> list[Lag]:
    if analysis.target is None:
        return []
    return segment_lags(analysis.cuts, clock) or line_lags(analysis.log, analysis.target, clock)
