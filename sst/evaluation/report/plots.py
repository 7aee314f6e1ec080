"""Plots as SVG text, drawn the same way every time."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sst.evaluation.metrics.source_lag import Lag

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
    """Call it inside `figure`, whose style also governs the saving."""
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
