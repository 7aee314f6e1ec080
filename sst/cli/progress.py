"""How far through its input a run is."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from sst.cli.live import can_redraw

LONG_S = 60.0
LONG_LINES = 100

Advance = Callable[[float], None]


def position(done_s: float, total_s: float | None) -> str:
    return _clock(done_s) + (f" of {_clock(max(done_s, total_s))}" if total_s else "")


def through_audio(total_s: float | None, results: TextIO) -> AbstractContextManager[Advance]:
    """A function to call with the seconds done. Short recordings show nothing."""
    if total_s is None or total_s < LONG_S:
        return nullcontext(lambda done_s: None)
    return _on_stderr(total_s, lambda done_s: position(done_s, total_s), results)


def through_text(total: int | None, results: TextIO) -> AbstractContextManager[Advance]:
    """The same, to call with the lines done."""
    if total is None or total < LONG_LINES:
        return nullcontext(lambda done: None)
    return _on_stderr(total, lambda done: f"line {done:.0f} of {total}", results)


@contextmanager
def _on_stderr(
    total: float, describe: Callable[[float], str], results: TextIO
) -> Iterator[Advance]:
    # Only when the results go to a file can none of them land in the middle of the bar.
    if not (can_redraw(sys.stderr) and stat.S_ISREG(os.fstat(results.fileno()).st_mode)):
        yield _EveryTenth(total, describe)
        return
    columns = (BarColumn(), TaskProgressColumn(), "{task.description}", TimeRemainingColumn())
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=2
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda done: bar.update(task, completed=done, description=describe(done))


class _EveryTenth:
    def __init__(self, total: float, describe: Callable[[float], str]) -> None:
        self._total = total
        self._describe = describe
        self._reported = 0

    def __call__(self, done: float) -> None:
        tenths = min(10, int(10 * done / self._total))
        if tenths > self._reported:
            self._reported = tenths
            print(f"sst: {10 * tenths}%, {self._describe(done)}", file=sys.stderr)


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"
