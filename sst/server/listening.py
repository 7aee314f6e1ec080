"""The server's ports, and how HTTP is spoken on them."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from sst.errors import ConfigError
from sst.server.read_only import ReadOnly

MAX_HEAD_BYTES = 64 << 10


def listen(host: str, port: int, option: str) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise ConfigError(f"cannot listen on {host}, port {port} ({option}): {error}") from None
    # Connections inherit this. Without it a small event may wait 40 ms for the last one's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _PromptRequests(H11Protocol):
    """uvicorn waits for ever for a first request, and for the rest of one that has begun."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request()

    def on_response_complete(self) -> None:
        self._deadline.cancel()
        self._await_request()
        super().on_response_complete()

    def handle_websocket_upgrade(self, event: Any) -> None:
        self._deadline.cancel()  # another protocol takes over, and is told of the connection's end
        super().handle_websocket_upgrade(event)

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        super().connection_lost(exc)

    def _await_request(self) -> None:
        self._deadline = self.loop.call_later(self.timeout_keep_alive, self._give_up, self.cycle)

    def _give_up(self, last_request: object) -> None:
        if self.cycle is last_request:
            self.transport.close()


def http_config(app: ASGIApp, **more: Any) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http=_PromptRequests,  # never httptools, which takes headers of any size
        h11_max_incomplete_event_size=MAX_HEAD_BYTES,
        lifespan="off",
        log_config=None,
        server_header=False,
        timeout_keep_alive=75,  # longer than clients and proxies keep an idle connection
        timeout_graceful_shutdown=5,
        **more,
    )


class AudienceServer(uvicorn.Server):
    """Runs on the main server's loop, and stops when that one tells it to."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__(http_config(ReadOnly(app), ws="none"))

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield
