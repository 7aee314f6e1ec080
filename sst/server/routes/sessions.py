"""Creating, listing, pausing, ending and deleting sessions."""

import asyncio
from dataclasses import asdict
from typing import Annotated, Self

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from pydantic_core import PydanticCustomError

from sst.config import Latency
from sst.server.http.errors import ApiError
from sst.server.routes.dependencies import (
    MAX_NUMBER,
    AllSessions,
    Owned,
    Readable,
    claim_for_edit,
    json_body,
    json_schema,
    require_key,
)
from sst.server.store.base import Position, SessionOptions, SessionRecord

Language = Annotated[str, Field(max_length=64)]
router = APIRouter(prefix="/v1", tags=["Sessions"])


class NewSession(BaseModel):
    """All that a request may choose. Models and paths are the operator's alone."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"source": "en", "targets": ["de"]}]}
    )

    source: Language | None = None
    targets: list[Language] = Field([], max_length=16, description="empty: only transcribe")
    between: list[Language] | None = Field(
        None, description="in place of source: each is translated into the other and targets"
    )
    title: str = Field("", max_length=200)
    latency: Latency | None = None
    speakers: bool | None = Field(None, description="label each line with its speaker")

    @field_validator("title")
    @classmethod
    def _on_one_line(cls, title: str) -> str:
        return " ".join(title.split())

    @model_validator(mode="after")
    def _one_way_or_two(self) -> Self:
        if self.between is None and self.source is None:
            problem = "give `source`, or two languages as `between`"
        elif self.between is not None and self.source is not None:
            problem = "`between` replaces `source`: give one or the other"
        elif self.between is not None and len(self.between) != 2:
            problem = f"`between` takes two languages, not {len(self.between)}"
        else:
            return self
        raise PydanticCustomError("languages", "{problem}", {"problem": problem})


class SessionInfo(BaseModel):
    id: str
    title: str
    source: str | None = Field(description="null in a two-way session")
    targets: list[str]
    between: list[str] | None
    latency: str
    speakers: bool
    created_at: float = Field(description="seconds since 1970")
    ended_at: float | None
    ack: int
    received: int = Field(description="the publisher's samples that were heard; at least `ack`")

    @classmethod
    def of(cls, record: SessionRecord, position: Position, **more: str) -> Self:
        names = ("id", "source", "targets", "between", "latency", "created_at", "ended_at")
        return cls.model_validate(
            {name: getattr(record, name) for name in names}
            | asdict(record.options)
            | {"ack": position.ack, "received": position.received}
            | more
        )


class CreatedSession(SessionInfo):
    token: str = Field(description="shown only here; needed to send audio, end and delete")


class SessionList(BaseModel):
    sessions: list[SessionInfo]


class SessionStatus(BaseModel):
    ended: bool
    viewers: int = Field(description="open event streams")
    publishing: bool = Field(description="whether a publisher is connected")
    backlog_s: float = Field(description="audio that has arrived and awaits processing")
    lag_s: float | None = Field(description="from the arrival of a recent word to its commit")


class Ack(BaseModel):
    ack: int = Field(description="the publisher's samples whose words are stored")


class Problem(BaseModel):
    code: str
    message: str


@router.post(
    "/sessions",
    status_code=201,
    dependencies=[Depends(require_key)],
    openapi_extra=json_schema(NewSession),
)
async def create_session(request: Request, sessions: AllSessions) -> CreatedSession:
    wanted = await json_body(request, NewSession)
    speakers = sessions.settings.speakers.enabled if wanted.speakers is None else wanted.speakers
    options = SessionOptions(speakers=speakers, title=wanted.title)
    targets = [*(wanted.between or ()), *wanted.targets]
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
    live = sessions.held.get(record.id)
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
    live = await claim_for_edit(sessions, record)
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
    return Ack(ack=(await sessions.position(record.id)).ack)


@router.delete("/sessions/{session_id}", status_code=204)
async def delete_session(record: Owned, sessions: AllSessions) -> None:
    """Stops the session and erases its text from the store."""
    await sessions.erase(record.id)


@router.delete("/past-sessions/{session_id}", status_code=204, dependencies=[Depends(require_key)])
async def delete_past_session(request: Request, record: Readable, sessions: AllSessions) -> None:
    """Erases an ended session whose token is lost. It needs the API key."""
    if request.app.state.key_digest is None:  # or the id alone, which viewers have, would do
        message = "This server has no API key, so only the session's token can delete it."
        raise ApiError(401, "unauthorized", message, {"WWW-Authenticate": "Bearer"})
    if record.ended_at is None:
        raise ApiError(409, "live", "The session has not ended, so only its token can delete it.")
    await sessions.erase(record.id)
