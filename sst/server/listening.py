"""The server's ports, and how HTTP is spoken on them."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from sst.errors import ConfigError
from sst.server.read_only import ReadOnly


def listen(host: str, port: int, option: str) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise ConfigError(f"cannot listen on {host}, port {port} ({option}): {error}") from None
    # Connections inherit this. Without it a small event may wait 40 ms for the last one's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def http_config(app: ASGIApp, **more: Any) -> uvicorn.Config:
    return uvicorn.Config(
        app,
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
