"""A session of `sst serve`, as its publisher and its viewers use it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

from sst.audio import SAMPLE_RATE
from sst.bench import live
from sst.bench.processes import HOST
from sst.bench.rig import Rig
from sst.bench.talks import Talk
from sst.bench.viewer import Viewer
from sst.errors import ServerError


class Client:
    def __init__(self, http: httpx.AsyncClient, port: int, session: str, token: str) -> None:
        self._http, self._port, self._path = http, port, f"/v1/sessions/{session}"
        self._bearer = {"Authorization": f"Bearer {token}"}
        self._viewers: list[Viewer] = []

    async def add_viewer(self) -> Viewer:
        self._viewers.append(viewer := await Viewer.of(self._port, f"{self._path}/events"))
        return viewer

    async def speak(self, talk: Talk) -> float:
        """At the pace of speech, by WebSocket. Gives the time of the first sample."""
        async with connect(
            f"ws://{HOST}:{self._port}{self._path}/audio",
            additional_headers=self._bearer,
            proxy=None,
            ping_interval=None,
            close_timeout=live.PATIENCE_S,  # the close waits behind the audio
        ) as socket:
            acks = asyncio.create_task(_discard(socket))
            start = await live.speak(talk, socket.send)
        await acks
        return start

    async def upload(self, pcm: bytes) -> None:
        """As fast as the server takes it. Returns once it is processed."""
        headers = self._bearer | {"Content-Type": f"audio/pcm;rate={SAMPLE_RATE}"}
        await _post(self._http, f"{self._path}/audio", content=pcm, headers=headers, timeout=None)

    async def end(self) -> None:
        """Returns once every viewer's stream has closed."""
        await _post(self._http, f"{self._path}/end", headers=self._bearer)
        async with asyncio.timeout(live.PATIENCE_S):
            for viewer in self._viewers:
                await viewer.closed.wait()


@asynccontextmanager
async def new_sessions(rig: Rig, port: int, count: int) -> AsyncIterator[list[Client]]:
    async with httpx.AsyncClient(
        base_url=f"http://{HOST}:{port}",
        timeout=live.PATIENCE_S,
        limits=httpx.Limits(max_connections=None),
        trust_env=False,
    ) as http:
        wanted = {"source": rig.source, "targets": list(rig.targets)}
        created = [(await _post(http, "/v1/sessions", json=wanted)).json() for _ in range(count)]
        yield [Client(http, port, each["id"], each["token"]) for each in created]


async def _post(http: httpx.AsyncClient, path: str, **options: Any) -> httpx.Response:
    if (response := await http.post(path, **options)).is_error:
        raise ServerError(f"the measured server answers {response.status_code}: {response.text}")
    return response


async def _discard(socket: ClientConnection) -> None:
    with suppress(ConnectionClosed):  # the sender reports it
        async for _ in socket:
            pass
