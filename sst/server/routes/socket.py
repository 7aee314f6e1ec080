"""Audio in WebSocket frames, acknowledged as its words are stored."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, WebSocket, WebSocketDisconnect, status
from fastapi.security.utils import get_authorization_scheme_param

from sst.audio import SAMPLE_RATE
from sst.server.access import require
from sst.server.audio.encoding import pcm
from sst.server.audio.inbox import Inbox
from sst.server.live import LiveSession
from sst.server.refusals import Refusal
from sst.server.routes.dependencies import MAX_NUMBER, Readable, UntilAnswered, taking_audio

router = APIRouter()

GOODBYE_TIMEOUT_S = 5.0
_CLOSE_CODES = {
    "ended": status.WS_1000_NORMAL_CLOSURE,
    "stopping": status.WS_1012_SERVICE_RESTART,
    "moved": status.WS_1012_SERVICE_RESTART,
    "store": status.WS_1013_TRY_AGAIN_LATER,
}
_GONE = (WebSocketDisconnect, RuntimeError)  # what a send raises once the peer has closed


@router.websocket("/v1/sessions/{session_id}/audio")
async def stream_audio(
    socket: WebSocket,
    record: Readable,
    held: UntilAnswered,
    token: str | None = None,
    rate: int = SAMPLE_RATE,
    offset: Annotated[int | None, Query(ge=0, le=MAX_NUMBER)] = None,
) -> None:
    _, bearer = get_authorization_scheme_param(socket.headers.get("authorization"))
    require(token or bearer, record.token_digest, "session's token")
    encoding = pcm(rate)
    live = await taking_audio(socket, record, held)
    await socket.accept()
    progressed = asyncio.Event()
    # A task of its own, so that a publisher who never reads cannot hold up its session.
    acks = asyncio.create_task(_send_acks(socket, live, progressed))
    try:
        async with Inbox(_frames(socket)) as frames:
            await live.publish(encoding, offset, frames, on_progress=progressed.set)
    except Refusal as refusal:
        acks.cancel()
        await _say_goodbye(socket, live, refusal)
    finally:
        acks.cancel()


async def _frames(socket: WebSocket) -> AsyncIterator[bytes]:
    while (message := await socket.receive())["type"] == "websocket.receive":
        if message.get("bytes") is None:
            raise Refusal(400, "bad_audio", "Send audio in binary frames, not text frames.")
        yield message["bytes"]


async def _send_acks(socket: WebSocket, live: LiveSession, progressed: asyncio.Event) -> None:
    told = None
    with suppress(*_GONE):
        while True:
            if live.ack != told:
                told = live.ack
                await socket.send_json({"ack": told})
            await progressed.wait()
            progressed.clear()


async def _say_goodbye(socket: WebSocket, live: LiveSession, refusal: Refusal) -> None:
    if live.closing:
        await live.closed.wait()  # so that the last ack covers the flush
    with suppress(*_GONE, TimeoutError):
        async with asyncio.timeout(GOODBYE_TIMEOUT_S):
            await socket.send_json(refusal.body(ack=live.ack))
            await socket.close(_CLOSE_CODES.get(refusal.code, 4000 + refusal.status), refusal.code)
