"""What a terminal shows: lines that grow in place, and progress."""

import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from typing import TYPE_CHECKING, NamedTuple, Self, TextIO

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from sst.captions.lines import Line, OpenLines
from sst.cli.output import ResultFile
from sst.cli.writers import (
    ExportWriter,
    JsonLinesWriter,
    TranscriptWriter,
    Writer,
    introduction,
    report_warning,
)
from sst.events import Event, Name

if TYPE_CHECKING:
    from sst.cli.audio_input import AudioInput


def can_redraw(out: TextIO) -> bool:
    return out.isatty() and Console(file=out).is_interactive


class LiveDisplay:
    """Only the open lines are redrawn; finished ones scroll away above them."""

    def __init__(self, out: TextIO, source: str | None, targets: Sequence[str]) -> None:
        self._source = source
        self._targets = targets
        self._lines = OpenLines()
        self._status = ""
        self._live = Live(
            console=Console(file=out),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=sys.stderr.isatty(),
        )

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()
        for line in self._lines.current():  # after an abort, what was committed stays on screen
            line.tentative = ""
            if line.source:
                self._live.console.print(self._render(line))

    def write(self, event: Event) -> None:
        report_warning(event)
        if isinstance(event, Name) and event.speaker in self._lines.finished_slots:
            self._live.console.print(Text(introduction(event), style="dim"))
        finished = self._lines.add(event)
        self._live.update(self._open_part(), refresh=not finished)
        for line in finished:
            self._live.console.print(self._render(line))
        if finished:
            self._live.refresh()

    def show_status(self, status: str) -> None:
        if status != self._status:
            self._status = status
            self._live.update(self._open_part(), refresh=True)

    def _open_part(self) -> RenderableType:
        status = Text(self._status, style="dim", no_wrap=True, overflow="ellipsis")
        lines = [line for line in self._lines.current() if line.source or line.tentative]
        return Group(*map(self._render, lines), status)

    def _render(self, line: Line) -> RenderableType:
        rows = Table.grid(padding=(0, 2))
        rows.add_column(style="dim", no_wrap=True)
        rows.add_column(overflow="fold")
        if line.speaker:
            rows.add_row("", Text(line.speaker, style="bold magenta"))
        tail = line.tentative if line.source else line.tentative.lstrip()
        spoken = line.lang or self._source or ""
        rows.add_row(spoken, Text.assemble(line.source.lstrip(), (tail, "dim italic")))
        for lang in (target for target in self._targets if spoken and target != spoken):
            rows.add_row(lang, Text(line.targets.get(lang, "").lstrip(), style="bold cyan"))
        return Padding(rows, (0, 0, 1 if self._targets else 0, 0), expand=False)


LONG_S = 60.0
LONG_LINES = 100

Advance = Callable[[float], None]


def position(done_s: float, total_s: float | None) -> str:
    return _clock(done_s) + (f" of {_clock(max(done_s, total_s))}" if total_s else "")


def audio_progress(total_s: float | None, results: TextIO) -> AbstractContextManager[Advance]:
    """A function to call with the seconds done. Short recordings show nothing."""
    if total_s is None or total_s < LONG_S:
        return nullcontext(lambda done_s: None)
    return _on_stderr(total_s, lambda done_s: position(done_s, total_s), results)


def text_progress(total: int | None, results: TextIO) -> AbstractContextManager[Advance]:
    """A function to call with the lines done. Short files show nothing."""
    if total is None or total < LONG_LINES:
        return nullcontext(lambda done: None)
    return _on_stderr(total, lambda done: f"line {done:.0f} of {total}", results)


@contextmanager
def _on_stderr(
    total: float, describe: Callable[[float], str], results: TextIO
) -> Iterator[Advance]:
    # Only when the results go to a file can none of them land in the middle of the bar.
    if not (can_redraw(sys.stderr) and _is_file(results)):
        yield _EveryTenth(total, describe)
        return
    columns = (BarColumn(), TaskProgressColumn(), "{task.description}", TimeRemainingColumn())
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=2
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda done: bar.update(task, completed=done, description=describe(done))


def _is_file(out: TextIO) -> bool:
    return isinstance(out, ResultFile) or stat.S_ISREG(os.fstat(out.fileno()).st_mode)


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


LISTENING = "listening; Ctrl-C stops"


class View(NamedTuple):
    write: Callable[[Event], None]
    advance: Callable[[float], None]  # takes the seconds of audio consumed


@contextmanager
def open_view(
    out: TextIO,
    form: str,
    source: str | None,
    targets: Sequence[str],
    audio: "AudioInput",
    lang: str | None = None,
) -> Iterator[View]:
    if form == "text" and can_redraw(out):
        hint = f"  {LISTENING}" if audio.is_microphone else ""
        with LiveDisplay(out, source, targets) as display:
            yield View(
                display.write,
                lambda s: display.show_status(position(s, audio.duration_s) + hint),
            )
        return
    if audio.is_microphone:
        print(f"sst: {LISTENING}", file=sys.stderr)
    writers: dict[str, Writer] = {
        "text": TranscriptWriter(out, source, targets),
        "jsonl": JsonLinesWriter(out),
    }
    writer = writers.get(form) or ExportWriter(out, form, lang, title=audio.title)
    with closing(writer), audio_progress(audio.duration_s, out) as advance:
        yield View(writer.write, advance)
