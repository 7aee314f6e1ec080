"""Reading a session: its events as they happen, and the QR code that leads to them."""

import asyncio
import io
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Request, Response

from sst.server.batch import Batch, Extras
from sst.server.broadcast import replay
from sst.server.event_stream import EventStream
from sst.server.refusals import stopping
from sst.server.routes.dependencies import MAX_NUMBER, AllSessions, PublicUrl, Readable
from sst.server.storage import OutageError

router = APIRouter(prefix="/v1/sessions/{session_id}", tags=["Viewing"])


async def _admit_viewer(record: Readable, sessions: AllSessions) -> AsyncIterator[None]:
    with sessions.admission.viewer(record.id):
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
    heartbeat: Annotated[bool, Query(description="after the replay, then every 5 s")] = False,
    tail: Annotated[
        int | None, Query(ge=1, le=MAX_NUMBER, description="start this many lines before the end")
    ] = None,
) -> Response:
    """Server-sent events after `Last-Event-ID`, or else `after`, up to `session.end`."""
    store = sessions.store
    asked = {"tentative": tentative, "status": status, "heartbeat": heartbeat}
    extras = frozenset(kind for kind, is_wanted in asked.items() if is_wanted)
    if last_event_id is not None:
        after = last_event_id
    shortcut = await sessions.audience.tail(record.id, tail) if tail and not after else None
    after = shortcut.after if shortcut else after
    if not sessions.audience.is_closed and await asyncio.to_thread(store.is_live, record.id):
        events = sessions.audience.batches(record.id, after, extras)
    elif await asyncio.to_thread(store.page, record.id, after):
        events = replay(store, record.id, after)
    elif sessions.stopping:
        raise stopping()
    else:
        return Response(status_code=204)  # the one answer that stops an EventSource for good
    events = shortcut.of(events) if shortcut else events
    return EventStream(_framed(events, extras))


async def _framed(
    batches: AsyncGenerator[Batch, None], extras: Extras
) -> AsyncGenerator[bytes, None]:
    with suppress(OutageError):  # in a last replay: the viewer reconnects for the rest
        async with aclosing(batches):
            async for batch in batches:
                if framed := batch.framed(extras):
                    yield framed


@router.get("/qr.svg", response_class=Response, responses={200: {"content": {"image/svg+xml": {}}}})
def audience_link_as_qr_code(request: Request, record: Readable, public_url: PublicUrl) -> Response:
    """If `/v1/defaults` has no `public_url`, the link works on this machine only."""
    import segno

    base = public_url or str(request.base_url).rstrip("/")
    image = io.BytesIO()
    code = segno.make_qr(f"{base}/s/{record.id}", error="m")
    code.save(image, kind="svg", scale=8, light="white", xmldecl=False)
    return Response(image.getvalue(), media_type="image/svg+xml")
