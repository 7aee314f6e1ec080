"""What the routes need from a request: the session, the right to it, and a bounded body."""

import asyncio
import io
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import ExitStack
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel
from starlette.requests import HTTPConnection

from sst.server.access import require
from sst.server.live import LiveSession, has_ended
from sst.server.network import Reach
from sst.server.quota import Quota
from sst.server.records import SessionRecord
from sst.server.refusals import Refusal, too_large
from sst.server.sessions import Sessions

MAX_NUMBER = 1 << 40  # bounds ids and offsets far above any real one, and far below overflow
_COUNTED_AT_ONCE = 64 << 10  # bytes

BINARY = {"schema": {"type": "string", "format": "binary"}}
AUDIO_BODY = {
    "requestBody": {"content": {"application/octet-stream": BINARY, "audio/pcm;rate=16000": BINARY}}
}

Body = TypeVar("Body", bound=BaseModel)

_token = HTTPBearer(scheme_name="Session token", auto_error=False)
_key = HTTPBearer(scheme_name="SST_API_KEY", auto_error=False)


async def _sessions(connection: HTTPConnection) -> Sessions:
    sessions: Sessions = connection.app.state.sessions
    return sessions


AllSessions = Annotated[Sessions, Depends(_sessions)]


async def _readable(session_id: str, sessions: AllSessions) -> SessionRecord:
    return await sessions.find(session_id)


Readable = Annotated[SessionRecord, Depends(_readable)]


async def _owned(
    record: Readable, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_token)]
) -> SessionRecord:
    require(bearer.credentials if bearer else None, record.token_digest, "session's token")
    return record


Owned = Annotated[SessionRecord, Depends(_owned)]


async def require_key(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_key)]
) -> None:
    if key_digest := request.app.state.key_digest:
        require(bearer.credentials if bearer else None, key_digest, "API key")


def _public_url(request: Request, sessions: AllSessions) -> str | None:
    reach: Reach = request.app.state.reach
    return sessions.settings.server.public_url or reach.public_url(request.url)


PublicUrl = Annotated[str | None, Depends(_public_url)]


async def _until_answered() -> AsyncIterator[ExitStack]:
    with ExitStack() as held:
        yield held


UntilAnswered = Annotated[ExitStack, Depends(_until_answered)]


async def taking_audio(
    connection: HTTPConnection, record: SessionRecord, held: ExitStack
) -> LiveSession:
    publishers: Quota = connection.app.state.publishers
    held.enter_context(publishers.hold(owner=record.id))
    sessions = await _sessions(connection)
    if live := await sessions.custody.take(record, "hand_over"):
        return live
    raise has_ended()


async def holding(sessions: Sessions, record: SessionRecord) -> LiveSession:
    """For an edit, which must not take the session from its publisher's gateway."""
    if live := await sessions.custody.take(record, None):
        return live
    if await asyncio.to_thread(sessions.store.is_live, record.id):
        raise Refusal(409, "elsewhere", "Ask the gateway that takes this session's audio.")
    raise has_ended()


def bounded_body(request: Request, limit: int, refusal: Refusal) -> AsyncIterator[bytes]:
    """The body's pieces. A declared length over `limit` is refused before any is read."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal

    async def pieces() -> AsyncIterator[bytes]:
        size = 0
        async for piece in request.stream():
            size += len(piece)
            if size > limit:
                raise refusal
            yield piece

    return pieces()


async def prompt_body(
    request: Request, limit: int, refusal: Refusal
) -> AsyncGenerator[bytes, None]:
    """As `bounded_body`, for one that has no reason to stall."""
    idle_s = (await _sessions(request)).settings.server.idle_s
    pieces = bounded_body(request, limit, refusal)
    try:
        while piece := await asyncio.wait_for(anext(pieces, b""), idle_s):
            yield piece
    except TimeoutError:
        raise Refusal(408, "idle", f"Nothing arrived for {idle_s:g} seconds.") from None


async def whole_body(request: Request, limit: int, refusal: Refusal, held: ExitStack) -> bytes:
    """It counts against `server.max_held_mb` for as long as `held` is open."""
    held_bytes: Quota = request.app.state.held_bytes
    body, counted = io.BytesIO(), 0
    async for piece in prompt_body(request, limit, refusal):
        body.write(piece)
        while counted < body.tell():
            held.enter_context(held_bytes.hold(_COUNTED_AT_ONCE))
            counted += _COUNTED_AT_ONCE
    return body.getvalue()


async def json_body(request: Request, kind: type[Body]) -> Body:
    """Read here, not by FastAPI, so that the key and the size are checked before the body."""
    limit_kb = (await _sessions(request)).settings.server.max_json_kb
    refusal = too_large("The JSON body", f"{limit_kb} KiB", "max_json_kb")
    pieces = [piece async for piece in prompt_body(request, limit_kb << 10, refusal)]
    return kind.model_validate_json(b"".join(pieces))


def json_schema(kind: type[BaseModel]) -> dict[str, Any]:
    """What OpenAPI says of a body that `json_body` reads."""
    content = {"application/json": {"schema": kind.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}
