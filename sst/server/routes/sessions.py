"""Creating, listing, pausing, ending and deleting sessions."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from sst.server.records import Options, Position
from sst.server.refusals import Refusal
from sst.server.routes.dependencies import (
    MAX_NUMBER,
    AllSessions,
    Owned,
    Readable,
    holding,
    json_body,
    json_schema,
    require_key,
)
from sst.server.routes.schemas import (
    Ack,
    CreatedSession,
    NewSession,
    SessionInfo,
    SessionList,
    SessionStatus,
)

router = APIRouter(prefix="/v1", tags=["Sessions"])


@router.post(
    "/sessions",
    status_code=201,
    dependencies=[Depends(require_key)],
    openapi_extra=json_schema(NewSession),
)
async def create_session(request: Request, sessions: AllSessions) -> CreatedSession:
    wanted = await json_body(request, NewSession)
    speakers = sessions.settings.speakers.enabled if wanted.speakers is None else wanted.speakers
    options = Options(speakers=speakers, title=wanted.title)
    targets = wanted.between or wanted.targets
    record, token = await sessions.create(wanted.source, targets, wanted.latency, options)
    return CreatedSession.of(record, Position(), token=token)


@router.get("/sessions", dependencies=[Depends(require_key)])
async def list_sessions(
    sessions: AllSessions,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    skip: Annotated[int, Query(ge=0, le=MAX_NUMBER)] = 0,
) -> SessionList:
    """Newest first."""
    records = await asyncio.to_thread(sessions.store.newest, limit, skip)
    return SessionList(sessions=[SessionInfo.of(r, await sessions.position(r.id)) for r in records])


@router.get("/sessions/{session_id}")
async def describe_session(record: Readable, sessions: AllSessions) -> SessionInfo:
    return SessionInfo.of(record, await sessions.position(record.id))


@router.get("/sessions/{session_id}/status")
async def session_status(record: Readable, sessions: AllSessions) -> SessionStatus:
    """All but `ended` and `viewers` are known only to the gateway that holds the session."""
    store = sessions.store
    elsewhere = await asyncio.to_thread(store.count_viewers_elsewhere, record.id)
    live = sessions.custody.held.get(record.id)
    lag_s = live.lag_s if live else None
    return SessionStatus(
        ended=record.ended_at is not None,
        viewers=store.viewers[record.id] + elsewhere,
        publishing=live is not None and live.has_publisher,
        backlog_s=round(live.backlog_s, 3) if live else 0.0,
        lag_s=None if lag_s is None else round(lag_s, 3),
    )


@router.post("/sessions/{session_id}/pause")
async def pause_session(record: Owned, sessions: AllSessions) -> Ack:
    """Commits and translates the last words, and ends their line. The next audio carries on."""
    live = await holding(sessions, record)
    await live.pause()
    return Ack(ack=live.ack)


@router.post("/sessions/{session_id}/end")
async def end_session(
    record: Owned,
    sessions: AllSessions,
    discard: Annotated[bool, Query(description="drop audio that still awaits processing")] = False,
) -> Ack:
    """Flushes and ends the session. Ending it again changes nothing."""
    await sessions.end(record, discard)
    return Ack(ack=await sessions.ack(record.id))


@router.delete("/sessions/{session_id}", status_code=204)
async def delete_session(record: Owned, sessions: AllSessions) -> None:
    """Stops the session and erases its text from the store."""
    await sessions.erase(record.id)


@router.delete("/past-sessions/{session_id}", status_code=204, dependencies=[Depends(require_key)])
async def delete_past_session(request: Request, record: Readable, sessions: AllSessions) -> None:
    """Erases an ended session whose token is lost. It needs the API key."""
    if request.app.state.key_digest is None:  # or the id alone, which viewers have, would do
        message = "This server has no API key, so only the session's token can delete it."
        raise Refusal(401, "unauthorized", message, {"WWW-Authenticate": "Bearer"})
    if record.ended_at is None:
        raise Refusal(409, "live", "The session has not ended, so only its token can delete it.")
    await sessions.erase(record.id)
