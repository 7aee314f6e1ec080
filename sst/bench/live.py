"""One clock for every live system: speak into it, and time what a viewer gets."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

import httpx
from websockets.exceptions import WebSocketException

from sst.audio import SAMPLE_RATE
from sst.audio.pacing import PIECE
from sst.audio.resample import to_pcm
from sst.bench import Form
from sst.bench.processes import Process
from sst.bench.talks import Talk
from sst.errors import ServerError

PATIENCE_S = 600  # for a system that has fallen far behind

T = TypeVar("T")


async def speak(talk: Talk, send: Callable[[bytes], Awaitable[object]]) -> float:
    """Sends each 32 ms once it would have been spoken. Gives the time of the first sample."""
    start = time.monotonic()
    for first in range(0, len(talk.samples), PIECE):
        piece = talk.samples[first : first + PIECE]
        await asyncio.sleep(start + (first + len(piece)) / SAMPLE_RATE - time.monotonic())
        await send(to_pcm(piece))
    return start


def on_viewers_clock(arrivals: Iterable[tuple[float, Form]], start: float) -> list[Form]:
    return [form | {"wall_s": max(at - start, 0.0)} for at, form in arrivals]


def against(server: Process, clients: Coroutine[Any, Any, T]) -> T:
    """Runs `clients`. A broken connection is reported as the server's failure."""
    try:
        return asyncio.run(clients)
    except (OSError, httpx.TransportError, WebSocketException) as error:
        if server.child.poll() is not None:
            raise server.failure() from None
        raise ServerError(f"a connection to the measured server failed: {error!r}") from None
