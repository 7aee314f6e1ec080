"""A viewer that is light enough for a thousand to share the cores with the server."""

import asyncio
import json
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Self

import h11

from sst.bench import Form
from sst.bench.processes import HOST
from sst.errors import ServerError

_parsed = lru_cache(maxsize=1 << 16)(json.loads)  # all viewers get the same few events


class Viewer(asyncio.Protocol):
    """While the session runs it only notes the time of each read. It parses them afterwards."""

    def __init__(self) -> None:
        self._http = h11.Connection(h11.CLIENT)
        self._times: list[float] = []
        self._reads: list[bytes] = []
        self._answered, self.closed = asyncio.Event(), asyncio.Event()

    @classmethod
    async def of(cls, port: int, path: str) -> Self:
        """Returns once the server has answered."""
        transport, viewer = await asyncio.get_running_loop().create_connection(cls, HOST, port)
        headers = [("Host", f"{HOST}:{port}"), ("Connection", "close")]
        transport.write(viewer._http.send(h11.Request(method="GET", target=path, headers=headers)))
        await viewer._answered.wait()
        if not (answer := b"".join(viewer._reads)).startswith(b"HTTP/1.1 200"):
            transport.close()
            status = answer.partition(b"\r")[0].decode(errors="replace")
            raise ServerError(f"the server refused a viewer: {status or 'it hung up'}")
        return viewer

    def data_received(self, data: bytes) -> None:
        self._times.append(time.monotonic())
        self._reads.append(data)
        self._answered.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._answered.set()
        self.closed.set()

    def arrivals(self) -> Iterator[tuple[float, Form]]:
        """Each event, with the time at which its last byte came. It can be read only once."""
        rest = b""
        for at, data in zip(self._times, self._reads, strict=True):
            self._http.receive_data(data)
            while isinstance(piece := self._http.next_event(), h11.Event):
                if isinstance(piece, h11.Data):
                    *lines, rest = (rest + piece.data).split(b"\n")
                    yield from ((at, _parsed(x[5:])) for x in lines if x.startswith(b"data:"))
