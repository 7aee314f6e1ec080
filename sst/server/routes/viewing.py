"""Reading a session: its events as they happen, or its transcript so far."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Header, Query, Response
from sse_starlette import EventSourceResponse, ServerSentEvent

from sst.captions.lines import lines_of
from sst.captions.rttm import as_rttm
from sst.languages import normalise
from sst.server import transcript
from sst.server.broadcast import replay
from sst.server.records import EncodedEvent
from sst.server.refusals import Refusal, stopping
from sst.server.routes.dependencies import MAX_NUMBER, AllSessions, Readable
from sst.server.storage import OutageError

router = APIRouter(prefix="/v1/sessions/{session_id}", tags=["Viewing"])

SEND_TIMEOUT_S = 60  # a viewer who reads nothing for this long is dropped, and may resume
FLUSH_GRACE_S = 60  # at shutdown a stream stays open for the session's last words


async def _admit_viewer(sessions: AllSessions) -> AsyncIterator[None]:
    with sessions.admission.viewer():
        yield


@router.get(
    "/events",
    dependencies=[Depends(_admit_viewer)],
    response_class=Response,
    responses={
        200: {"content": {"text/event-stream": {}}},
        204: {"description": "The session has ended, and the viewer has every event."},
    },
)
async def follow_events(
    record: Readable,
    sessions: AllSessions,
    after: Annotated[int, Query(ge=0, le=MAX_NUMBER)] = 0,
    last_event_id: Annotated[int | None, Header(ge=0, le=MAX_NUMBER)] = None,
    tentative: bool = False,
    status: Annotated[bool, Query(description="say when the store goes and returns")] = False,
) -> Response:
    """Server-sent events after `Last-Event-ID`, or else `after`, up to `session.end`."""
    store = sessions.store
    if last_event_id is not None:
        after = last_event_id
    if not sessions.audience.is_closed and await asyncio.to_thread(store.is_live, record.id):
        events = sessions.audience.follow(record.id, after)
    elif await asyncio.to_thread(store.page, record.id, after):
        events = replay(store, record.id, after)
    elif sessions.stopping:
        raise stopping()
    else:
        return Response(status_code=204)  # the one answer that stops an EventSource for good
    extras = {"tentative": tentative, "status": status}
    return EventSourceResponse(
        _framed(events, extras), send_timeout=SEND_TIMEOUT_S, shutdown_grace_period=FLUSH_GRACE_S
    )


async def _framed(
    events: AsyncGenerator[EncodedEvent, None], extras: dict[str, bool]
) -> AsyncIterator[ServerSentEvent]:
    with suppress(OutageError):  # in a last replay: the viewer reconnects for the rest
        async with aclosing(events):
            async for event in events:
                if event.id is not None:
                    yield ServerSentEvent(event.json, event=event.type, id=str(event.id))
                elif extras[event.type]:
                    yield ServerSentEvent(event.json, event=event.type)


@router.get(
    "/transcript",
    response_class=Response,
    responses={200: {"content": {"application/x-ndjson": {}, "text/plain": {}}}},
)
def download_transcript(
    record: Readable,
    sessions: AllSessions,
    format: Literal["jsonl", "txt", "rttm"] = "jsonl",
    lang: Annotated[str, Query(max_length=64, description="only this language")] = "",
) -> Response:
    """What has been committed so far."""
    languages = [record.source, *record.targets]
    chosen = normalise(lang) if lang else None
    if chosen and chosen not in languages:
        message = f"This session has no text in {chosen!r}, only in {', '.join(languages)}."
        raise Refusal(400, "bad_request", message)
    events = sessions.store.events(record.id)
    if format == "jsonl":
        rows, media_type = transcript.as_jsonl(events, chosen), "application/x-ndjson"
    elif format == "rttm":
        rows, media_type = as_rttm(lines_of(events), record.id[:8]), "text/plain"
    else:
        rows, media_type = (
            transcript.as_text(events, [chosen] if chosen else languages),
            "text/plain",
        )
    return Response("".join(rows), media_type=f"{media_type}; charset=utf-8")
