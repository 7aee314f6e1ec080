"""The terminal display: each line grows in place, its translations under it."""

import sys
from collections.abc import Sequence
from typing import Self, TextIO

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from sst.captions.lines import Line, OpenLines
from sst.cli.writers import introduction, report_warning
from sst.events import Event, Name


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
