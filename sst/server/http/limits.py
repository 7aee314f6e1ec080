"""Limits on sessions, viewers, memory and the rate of requests."""

import math
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.types import ASGIApp, Receive, Scope, Send

from sst.config import ServerSettings
from sst.server import metrics
from sst.server.http.errors import openai_response, try_later

ALWAYS_ADMITTED = 8  # sessions, however loaded the machine is
_UNCOUNTED = ("/healthz", "/metrics")
_OPENAI = ("/v1/audio/", "/v1/realtime/")


class Quota:
    """Limits how much of something each owner may hold at once. Used on the event loop."""

    def __init__(self, most: int, message: str) -> None:
        self._most, self._message = most, message
        self._held: Counter[str] = Counter()

    @contextmanager
    def hold(self, amount: int = 1, owner: str = "") -> Iterator[None]:
        if self._held[owner] + amount > self._most:
            raise try_later(503, "full", self._message)
        self._held[owner] += amount
        try:
            yield
        finally:
            self._held[owner] -= amount
            if not self._held[owner]:
                del self._held[owner]


class Admission:
    """Decides whether the server takes another session or viewer."""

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
        # One session that is behind may only have a bad link, so it takes two.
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


class RateLimit:
    """Limits each address's requests in a minute. All may come at once, as from a hall's phones."""

    def __init__(self, app: ASGIApp, per_minute: int) -> None:
        self._app = app
        self._per_minute = per_minute
        self._counts: Counter[str] = Counter()
        self._until = -math.inf

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if (client := scope.get("client")) and scope["path"] not in _UNCOUNTED:
            if (now := time.monotonic()) >= self._until:
                self._counts, self._until = Counter(), now + 60
            self._counts[client[0]] += 1
            if self._counts[client[0]] > self._per_minute:
                message = (
                    f"More than {self._per_minute} requests in a minute from this address"
                    " (server.max_requests_per_minute)."
                )
                error = try_later(429, "too_fast", message, math.ceil(self._until - now))
                is_openai = scope["path"].startswith(_OPENAI)
                app = openai_response(error) if is_openai else error.response()
        await app(scope, receive, send)
