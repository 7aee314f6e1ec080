"""How far through its audio a run is."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from sst.cli.live import can_redraw

LONG_S = 60.0


def position(done_s: float, total_s: float | None) -> str:
    return _clock(done_s) + (f" of {_clock(max(done_s, total_s))}" if total_s else "")


@contextmanager
def on_stderr(total_s: float | None, results: TextIO) -> Iterator[Callable[[float], None]]:
    """A function to call with the seconds done. Short recordings show nothing."""
    if total_s is None or total_s < LONG_S:
        yield lambda done_s: None
    elif can_redraw(sys.stderr) and stat.S_ISREG(os.fstat(results.fileno()).st_mode):
        # Only here can no result land in the middle of the bar.
        columns = (BarColumn(), TaskProgressColumn(), "{task.description}", TimeRemainingColumn())
        console = Console(stderr=True)
        with Progress(
            *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=2
        ) as bar:
            task = bar.add_task("", total=total_s)
            yield lambda done_s: bar.update(
                task, completed=done_s, description=position(done_s, total_s)
            )
    else:
        yield _EveryTenth(total_s)


class _EveryTenth:
    def __init__(self, total_s: float) -> None:
        self._total_s = total_s
        self._reported = 0

    def __call__(self, done_s: float) -> None:
        tenths = min(10, int(10 * done_s / self._total_s))
        if tenths > self._reported:
            self._reported = tenths
            print(f"sst: {10 * tenths}%, {position(done_s, self._total_s)}", file=sys.stderr)


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"
