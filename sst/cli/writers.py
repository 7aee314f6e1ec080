"""Results for files and pipes. Each piece is flushed, since someone may be waiting for it."""

import sys
from collections.abc import Sequence
from typing import Protocol, TextIO

from sst.cli.lines import OpenLines
from sst.events import Event, SessionWarning


class Writer(Protocol):
    def write(self, event: Event) -> None: ...


class JsonLinesWriter:
    def __init__(self, out: TextIO) -> None:
        self._out = out

    def write(self, event: Event) -> None:
        print(event.to_json(), file=self._out, flush=True)


class TranscriptWriter:
    """Each finished line; with translations, a labelled row per language and then a blank one."""

    def __init__(self, out: TextIO, source: str, targets: Sequence[str]) -> None:
        self._out = out
        self._source = source
        self._targets = targets
        self._lines = OpenLines()

    def write(self, event: Event) -> None:
        report_warning(event)
        for line in self._lines.add(event):
            text = line.source.strip()
            if self._targets:
                rows = [(self._source, text)]
                rows += [(lang, line.targets.get(lang, "").strip()) for lang in self._targets]
                text = "".join(f"[{lang}] {row}\n" for lang, row in rows)
            print(text, file=self._out, flush=True)


class AlignedWriter:
    """Row n is the translation of input line n, as scoring tools expect; tabs part languages."""

    def __init__(self, out: TextIO, targets: Sequence[str]) -> None:
        self._out = out
        self._targets = targets
        self._lines = OpenLines()
        self._rows = 0

    def write(self, event: Event) -> None:
        report_warning(event)
        for line in self._lines.add(event):
            self.pad_to(line.number - 1)
            texts = (line.targets.get(lang, "").strip() for lang in self._targets)
            print(*texts, sep="\t", file=self._out, flush=True)
            self._rows += 1

    def pad_to(self, rows: int) -> None:
        """Blank input lines have no events, and still need their rows."""
        print(end="\n" * (rows - self._rows), file=self._out, flush=True)
        self._rows = max(rows, self._rows)


def report_warning(event: Event) -> None:
    if isinstance(event, SessionWarning):
        print(f"sst: warning: {event.message}", file=sys.stderr)
