"""Creating, listing, ending and deleting sessions."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from sst.server.records import Options
from sst.server.routes.dependencies import (
    MAX_NUMBER,
    AllSessions,
    Owned,
    Readable,
    json_body,
    json_schema,
    require_key,
)
from sst.server.routes.schemas import Ack, CreatedSession, NewSession, SessionInfo, SessionList

router = APIRouter(prefix="/v1/sessions", tags=["Sessions"])


@router.post(
    "",
    status_code=201,
    dependencies=[Depends(require_key)],
    openapi_extra=json_schema(NewSession),
)
async def create_session(request: Request, sessions: AllSessions) -> CreatedSession:
    wanted = await json_body(request, NewSession)
    speakers = sessions.settings.speakers.enabled if wanted.speakers is None else wanted.speakers
    options = Options(speakers=speakers)
    record, token = await sessions.create(wanted.source, wanted.targets, wanted.latency, options)
    return CreatedSession.of(record, ack=0, token=token)


@router.get("", dependencies=[Depends(require_key)])
async def list_sessions(
    sessions: AllSessions,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    skip: Annotated[int, Query(ge=0, le=MAX_NUMBER)] = 0,
) -> SessionList:
    """Newest first."""
    records = await asyncio.to_thread(sessions.store.newest, limit, skip)
    return SessionList(sessions=[SessionInfo.of(r, await sessions.ack(r.id)) for r in records])


@router.get("/{session_id}")
async def describe_session(record: Readable, sessions: AllSessions) -> SessionInfo:
    return SessionInfo.of(record, await sessions.ack(record.id))


@router.post("/{session_id}/end")
async def end_session(
    record: Owned,
    sessions: AllSessions,
    discard: Annotated[bool, Query(description="drop audio that still awaits processing")] = False,
) -> Ack:
    """Flushes and ends the session. Ending it again changes nothing."""
    await sessions.end(record, discard)
    return Ack(ack=await sessions.ack(record.id))


@router.delete("/{session_id}", status_code=204)
async def delete_session(record: Owned, sessions: AllSessions) -> None:
    """Stops the session and erases its text from the store."""
    await sessions.erase(record.id)
