"""Limits how many requests one address may make."""

import math
import time
from collections import Counter

from starlette.types import ASGIApp, Receive, Scope, Send

from sst.server.openai.errors import error_response
from sst.server.refusals import try_later

_UNCOUNTED = ("/healthz", "/metrics")
_OPENAI = ("/v1/audio/", "/v1/realtime/")


class RateLimit:
    """A whole minute's requests may come at once, as when a hall scans a QR code."""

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
                refusal = try_later(429, "too_fast", message, math.ceil(self._until - now))
                is_openai = scope["path"].startswith(_OPENAI)
                app = error_response(refusal) if is_openai else refusal.response()
        await app(scope, receive, send)
