"""The audience's port: plain HTTP, so that phones meet no certificate warning, and only to read."""

import re

from starlette.types import ASGIApp, Receive, Scope, Send

from sst.server.refusals import Refusal

# Nothing here takes a token or the key, so no page has a reason to send one in the clear.
_READABLE = re.compile(
    r"/s/[^/]+(/[^/]*)?|/static/.+|/healthz|/v1/sessions/[^/]+(/events|/transcript|/qr\.svg)?"
)
_REFUSAL = "This address only shows a session: open the link or the QR code that its host gives."


class ReadOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reads = scope.get("method") in ("GET", "HEAD") and _READABLE.fullmatch(scope["path"])
        app = self._app if reads else Refusal(403, "read_only", _REFUSAL).response()
        await app(scope, receive, send)
