"""Events gathered into lines, for whatever shows or saves text."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sst.events import Event, LineEnd, Name, Source, Speaker, Target, Tentative


class Spoken(NamedTuple):
    """When the characters of a line's source from `first` to before `stop` were said."""

    first: int
    stop: int
    start_s: float
    end_s: float


@dataclass
class Line:
    number: int
    source: str = ""
    targets: dict[str, str] = field(default_factory=dict)
    tentative: str = ""
    ended: bool = False
    lang: str = ""
    slot: str = ""
    speaker: str = ""  # the slot's name, if it has one
    start_s: float | None = None
    end_s: float | None = None
    spoken: list[Spoken] = field(default_factory=list)

    def text(self, lang: str) -> str:
        return (self.source if lang == self.lang else self.targets.get(lang, "")).strip()

    def credited(self, lang: str) -> str:
        """The line's text, with its speaker in front."""
        return f"{self.speaker}: {self.text(lang)}" if self.speaker else self.text(lang)


class OpenLines:
    """The lines not yet handed over. Their events may interleave; they leave in order."""

    def __init__(self) -> None:
        self._lines: dict[int, Line] = {}
        self._last_finished = 0
        self._names: dict[str, str] = {}
        self.finished_slots: set[str] = set()  # those with a line that has been handed over

    def current(self) -> list[Line]:
        return [self.named(self._lines[number]) for number in sorted(self._lines)]

    def named(self, line: Line) -> Line:
        line.speaker = self._names.get(line.slot, line.slot)
        return line

    def add(self, event: Event) -> list[Line]:
        """Takes an event, and returns the lines that it finishes."""
        if isinstance(event, Name):
            self._names[event.speaker] = event.name
        if not isinstance(event, Source | Target | Speaker | Tentative | LineEnd):
            return []
        if event.line <= self._last_finished:
            return []
        line = self._lines.setdefault(event.line, Line(event.line))
        if isinstance(event, Source):
            line.start_s = line.start_s if line.source else event.start_s
            line.source += event.text
            line.lang, line.end_s, line.tentative = event.lang, event.end_s, ""
            if event.start_s is not None and event.end_s is not None and event.text.strip():
                first = len(line.source) - len(event.text.lstrip())
                line.spoken.append(Spoken(first, len(line.source), event.start_s, event.end_s))
        elif isinstance(event, Target):
            line.targets[event.lang] = line.targets.get(event.lang, "") + event.text
        elif isinstance(event, Speaker):
            line.slot = event.speaker
        elif isinstance(event, Tentative):
            line.tentative = event.text
        else:
            line.ended, line.tentative = True, ""
        return self._take_finished()

    def _take_finished(self) -> list[Line]:
        finished = []
        for line in self.current():
            if not line.ended:
                break
            finished.append(self._lines.pop(line.number))
            self._last_finished = line.number
            self.finished_slots.add(line.slot)
        return finished


def lines_of(events: Iterable[Event]) -> list[Line]:
    """Every line so far, each under its speaker's latest name."""
    gathered = OpenLines()
    finished = [line for event in events for line in gathered.add(event)]
    return [gathered.named(line) for line in [*finished, *gathered.current()] if line.source]
