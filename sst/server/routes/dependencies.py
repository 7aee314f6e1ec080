"""What the routes need from a request: the session, the right to it, and a bounded body."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.requests import HTTPConnection

from sst.server.access import require
from sst.server.live import LiveSession, has_ended
from sst.server.records import SessionRecord
from sst.server.refusals import Refusal
from sst.server.sessions import Sessions

MAX_NUMBER = 1 << 40  # bounds ids and offsets far above any real one, and far below overflow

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


async def taking_audio(sessions: Sessions, record: SessionRecord) -> LiveSession:
    if live := await sessions.custody.take(record, "hand_over"):
        return live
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
