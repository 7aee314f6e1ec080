"""Events gathered into lines, for the displays that show text."""

from dataclasses import dataclass, field

from sst.events import Event, LineEnd, Source, Target, Tentative


@dataclass
class Line:
    number: int
    source: str = ""
    targets: dict[str, str] = field(default_factory=dict)
    tentative: str = ""
    ended: bool = False


class OpenLines:
    """The lines not yet handed over. Their events may interleave; they leave in order."""

    def __init__(self) -> None:
        self._lines: dict[int, Line] = {}
        self._last_finished = 0

    def current(self) -> list[Line]:
        return [self._lines[number] for number in sorted(self._lines)]

    def add(self, event: Event) -> list[Line]:
        """Takes an event, and returns the lines that it finishes."""
        if not isinstance(event, Source | Target | Tentative | LineEnd):
            return []
        if event.line <= self._last_finished:
            return []
        line = self._lines.setdefault(event.line, Line(event.line))
        if isinstance(event, Source):
            line.source += event.text
            line.tentative = ""
        elif isinstance(event, Target):
            line.targets[event.lang] = line.targets.get(event.lang, "") + event.text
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
        return finished
