"""Decides whether the server takes another session or viewer."""

import math
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager

from sst.config import ServerSettings
from sst.server import metrics
from sst.server.refusals import try_later

ALWAYS_ADMITTED = 8  # sessions, however loaded the machine is


class Admission:
    def __init__(self, limits: ServerSettings, viewers: Counter[str] | None = None) -> None:
        self._limits = limits
        self._created: deque[float] = deque(maxlen=limits.max_new_per_minute)
        self._creating = 0
        self._viewers = Counter[str]() if viewers is None else viewers
        metrics.VIEWERS.set_function(self._viewers.total)

    @contextmanager
    def new_session(self, live: int, speaking: int = 0, behind: int = 0) -> Iterator[None]:
        """Holds a place while the session's models load.

        Of the `live` sessions, some have a publisher `speaking`, and some of those are `behind`.
        """
        limits = self._limits
        if live + self._creating >= limits.max_sessions:
            message = f"The server is full: {limits.max_sessions} sessions (server.max_sessions)."
            raise try_later(503, "full", message)
        # One alone may only have had a bad link.
        if live + self._creating >= ALWAYS_ADMITTED and behind >= max(speaking / 2, 2):
            message = f"The server is full: {behind} of its sessions are behind their speakers."
            raise try_later(503, "full", message)
        if len(self._created) == limits.max_new_per_minute:
            wait_s = math.ceil(self._created[0] + 60 - time.monotonic())
            if wait_s > 0:
                message = (
                    f"More than {limits.max_new_per_minute} new sessions in a minute"
                    " (server.max_new_per_minute)."
                )
                raise try_later(429, "too_fast", message, wait_s)
        self._creating += 1
        try:
            yield
            self._created.append(time.monotonic())
        finally:
            self._creating -= 1

    @contextmanager
    def viewer(self, session: str = "") -> Iterator[None]:
        if (count := self._viewers.total()) >= self._limits.max_viewers:
            message = f"The server is full: {count} viewers (server.max_viewers)."
            raise try_later(503, "full", message)
        self._viewers[session] += 1
        try:
            yield
        finally:
            self._viewers[session] -= 1
            if not self._viewers[session]:
                del self._viewers[session]
