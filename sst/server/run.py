"""The server's life: bind, restore sessions, load models, serve, and flush on the way out."""

import asyncio
import logging
import os
import signal
import socket
from contextlib import closing
from pathlib import Path

import uvicorn

from sst.cascade import Engines
from sst.config import Settings
from sst.config.server import ServerSettings
from sst.errors import ConfigError
from sst.server.access import is_loopback
from sst.server.app import create_app
from sst.server.logs import start_logging
from sst.server.sessions import Sessions
from sst.server.storage import Storage
from sst.server.store import Store

log = logging.getLogger(__name__)


class Server(uvicorn.Server):
    def __init__(self, sessions: Sessions, api_key: str | None) -> None:
        config = uvicorn.Config(
            create_app(sessions, api_key),
            lifespan="off",
            log_config=None,
            server_header=False,
            timeout_keep_alive=75,  # longer than clients and proxies keep an idle connection
            timeout_graceful_shutdown=5,
            ws_max_size=sessions.settings.server.max_frame_kb << 10,
            ws_per_message_deflate=False,  # audio barely shrinks
            ws_ping_timeout=None,  # a slowed publisher's pong waits behind its audio
        )
        super().__init__(config)
        self._sessions = sessions
        self.failure: Exception | None = None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await self._sessions.restore()
        await super().startup(sockets)
        self._loading = asyncio.create_task(self._load_models())

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._loading.cancel()
        await self._sessions.suspend()  # first, while viewers are there to get the last words
        await super().shutdown(sockets)

    async def _load_models(self) -> None:
        try:
            await self._sessions.load_default_models()
            log.info("The models are ready")
        except Exception as error:
            self.failure, self.should_exit = error, True


def serve(settings: Settings, host: str, port: int, data: Path, api_key: str | None) -> None:
    """Returns after SIGTERM or Ctrl-C."""
    if not api_key and not is_loopback(host):
        raise ConfigError(f"set SST_API_KEY to listen on {host!r}: without a key, only loopback")
    if not settings.speakers.registry:
        speakers = settings.speakers.model_copy(update={"registry": str(data / "voices")})
        settings = settings.model_copy(update={"speakers": speakers})
    with (
        closing(_listen(host, port)) as listener,
        closing(open_store(settings.server, data)) as store,
        closing(Sessions(settings, store, Engines(settings))) as sessions,
    ):
        server = Server(sessions, api_key)
        start_logging()
        name = f"[{host}]" if ":" in host else host
        port = listener.getsockname()[1]
        log.info("Serving http://%s:%d with the store in %s", name, port, store.place)
        # uvicorn sends a signal again once it has shut down, to whichever handler came before.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, server.handle_exit)
        server.run([listener])
    if server.failure:
        raise server.failure


def open_store(settings: ServerSettings, data: Path) -> Storage:
    if not (url := settings.store_url.get_secret_value()):
        return Store(data)
    from sst.server.shared.address import Address
    from sst.server.shared.store import SharedStore

    return SharedStore(Address(url, os.environ.get("SST_STORE_PASSWORD")), settings.lease_s)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise ConfigError(f"cannot listen on {host}, port {port}: {error}") from None
    # Connections inherit this. Without it a small event may wait 40 ms for the last one's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
