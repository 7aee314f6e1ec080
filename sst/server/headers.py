"""The security headers of every response that does not set its own."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_ALWAYS = {
    "Referrer-Policy": "no-referrer",  # a session's address is the right to read it
    "X-Content-Type-Options": "nosniff",
}
_POLICY = {"Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'self'"}


class SecurityHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Swagger UI starts from an inline script. It shows nothing that a user wrote.
        headers = _ALWAYS if scope.get("path") == "/docs" else _ALWAYS | _POLICY

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                sent = MutableHeaders(scope=message)
                for name, value in headers.items():
                    sent.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, send_with_headers)
