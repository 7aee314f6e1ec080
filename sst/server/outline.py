"""Where a session's lines lie among its events, for a viewer who wants only the last few."""

import json
import math
import threading
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import NamedTuple

from sst.events import LineEnd, Name, SessionStart, Source
from sst.server.batch import Batch
from sst.server.records import EncodedEvent
from sst.server.storage import Storage


class Tail(NamedTuple):
    preface: list[EncodedEvent]  # what still holds of the events up to `after`
    after: int
    first_line: int
    mixed_until: float  # earlier lines have events up to this id

    async def of(self, batches: AsyncGenerator[Batch, None]) -> AsyncGenerator[Batch, None]:
        """`batches` begin after `self.after`."""
        async with aclosing(batches):
            yield Batch(self.preface)
            async for batch in batches:
                is_mixed = batch.ids and batch.ids[0] <= self.mixed_until
                yield Batch(list(filter(self._is_kept, batch.events))) if is_mixed else batch

    def _is_kept(self, event: EncodedEvent) -> bool:
        may_be_earlier = event.id is not None and event.id <= self.mixed_until
        line = json.loads(event.json).get("line") if may_be_earlier else None
        return line is None or line >= self.first_line


class Outline:
    """It reads each event once, however many viewers ask. Any thread may use it."""

    def __init__(self, store: Storage, session: str) -> None:
        self._store = store
        self._session = session
        self._lock = threading.Lock()
        self._read = 0
        self._lasting: list[tuple[int, EncodedEvent]] = []
        self._starts: dict[int, int] = {}  # ids, by line
        self._ends: dict[int, int] = {}

    def tail(self, lines: int) -> Tail:
        with self._lock:
            while page := self._store.page(self._session, self._read):
                for event in page:
                    self._note(event)
            if len(self._starts) <= lines:
                return Tail([], 0, 1, 0)
            *earlier, first = list(self._starts)[: len(self._starts) - lines + 1]
            after = self._starts[first] - 1
            preface = [event for number, event in self._lasting if number <= after]
            mixed_until = max(self._ends.get(line, math.inf) for line in earlier)
            return Tail(preface, after, first, mixed_until)

    def _note(self, event: EncodedEvent) -> None:
        self._read += 1
        if event.type in (SessionStart.type, Name.type):
            self._lasting.append((self._read, event))
        elif event.type in (Source.type, LineEnd.type):
            ids = self._starts if event.type == Source.type else self._ends
            ids.setdefault(json.loads(event.json)["line"], self._read)
