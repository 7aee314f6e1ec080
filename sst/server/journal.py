"""One session's log: stores each event, then shows it, and knows how to close what is open."""

from collections.abc import Callable
from dataclasses import replace

from sst.events import Event, LineEnd, SessionEnd, Source, Target, Tentative
from sst.server import metrics
from sst.server.records import EncodedEvent
from sst.server.store import Store


class Journal:
    def __init__(self, store: Store, session: str, show: Callable[[EncodedEvent], None]) -> None:
        self._store = store
        self._session = session
        self._show = show
        self._open_lines: dict[int, LineEnd] = {}  # each as it would end if cut off now
        self.next_id = 1
        self.next_line = 1
        self.audio_s = 0.0
        self.wall_s = 0.0
        self.spoken_until_s = 0.0
        for event in store.events(session):
            self._note(event)

    def write(self, event: Event) -> None:
        encoded = EncodedEvent.of(event)
        if not isinstance(event, Tentative):
            self._store.append(self._session, encoded)
            self._note(event)
            _measure(event)
        self._show(encoded)

    def interrupt_open_lines(self) -> None:
        for line_end in list(self._open_lines.values()):
            self._write_next(line_end)

    def end_in_error(self, message: str) -> None:
        """Ends the log without the cascade, whose ids may have run ahead of what was stored."""
        self.interrupt_open_lines()
        self._write_next(SessionEnd(reason="error", message=message))

    def _write_next(self, event: Event) -> None:
        self.write(replace(event, id=self.next_id, audio_s=self.audio_s, wall_s=self.wall_s))

    def _note(self, event: Event) -> None:
        self.next_id += 1
        self.audio_s = event.audio_s or self.audio_s
        self.wall_s = event.wall_s or self.wall_s
        if isinstance(event, Source | Target | LineEnd):
            self.next_line = max(self.next_line, event.line + 1)
        if isinstance(event, Source):
            first = LineEnd(line=event.line, start_s=event.start_s, reason="interrupted")
            so_far = self._open_lines.get(event.line, first)
            self._open_lines[event.line] = replace(so_far, end_s=event.end_s)
            self.spoken_until_s = event.end_s or self.spoken_until_s
        elif isinstance(event, LineEnd):
            self._open_lines.pop(event.line, None)


def _measure(event: Event) -> None:
    metrics.EVENTS.labels(event.type).inc()
    if isinstance(event, Source) and event.audio_s is not None and event.end_s is not None:
        metrics.LAG.observe(event.audio_s - event.end_s)
