"""Reading a session: its event stream, its transcript, and the QR code of its page."""

import asyncio
import io
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator
from contextlib import aclosing, suppress
from itertools import chain, islice
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from starlette.responses import StreamingResponse

from sst.captions.lines import lines_of
from sst.captions.rttm import as_rttm
from sst.captions.subtitles import as_srt, as_vtt
from sst.captions.talk import as_text, chosen_language
from sst.events import Event, Source, Target
from sst.server.http.errors import stopping
from sst.server.routes.dependencies import MAX_NUMBER, AllSessions, PublicUrl, Readable
from sst.server.store.base import SessionRecord, StoreDownError
from sst.server.viewers.broadcast import replay
from sst.server.viewers.sse import EventBatch, EventStream, Extras

router = APIRouter(prefix="/v1/sessions/{session_id}", tags=["Viewing"])
_MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "txt": "text/plain",
    "srt": "application/x-subrip",
    "vtt": "text/vtt",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "rttm": "text/plain",
}
_ROWS_AT_ONCE = 2000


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
    last_lines = await sessions.audience.tail(record.id, tail) if tail and not after else None
    after = last_lines.after if last_lines else after
    if not sessions.audience.is_closed and await asyncio.to_thread(store.is_live, record.id):
        events = sessions.audience.batches(record.id, after, extras)
    elif await asyncio.to_thread(store.page, record.id, after):
        events = replay(store, record.id, after)
    elif sessions.stopping:
        raise stopping()
    else:
        return Response(status_code=204)  # the one answer that stops an EventSource for good
    events = last_lines.of(events) if last_lines else events
    return EventStream(_framed(events, extras))


async def _framed(
    batches: AsyncGenerator[EventBatch, None], extras: Extras
) -> AsyncGenerator[bytes, None]:
    with suppress(StoreDownError):  # in a last replay: the viewer reconnects for the rest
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


@router.get(
    "/transcript",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
def download_transcript(
    record: Readable,
    sessions: AllSessions,
    format: Literal["jsonl", "txt", "srt", "vtt", "docx", "rttm"] = "jsonl",
    lang: Annotated[
        str, Query(max_length=64, description="only this language; subtitles take the first target")
    ] = "",
    download: Annotated[bool, Query(description="have a browser save it as a file")] = False,
) -> Response:
    """What has been committed so far."""
    chosen = chosen_language(lang, record.languages)
    events = sessions.store.events(record.id)
    headers = {"Cache-Control": "no-store"}
    if download or format == "docx":
        headers["Content-Disposition"] = _attachment(record, chosen, format)
    match format:
        case "docx":
            from sst.captions.document import as_docx

            return Response(
                as_docx(events, chosen, _title(record)), 200, headers, _MEDIA_TYPES[format]
            )
        case "jsonl":
            rows = _as_jsonl(events, chosen)
        case "txt":
            rows = as_text(events, [chosen] if chosen else record.languages)
        case "srt":
            rows = as_srt(events, chosen)
        case "vtt":
            rows = as_vtt(events, chosen)
        case "rttm":
            rows = as_rttm(lines_of(events), record.id[:8])
    return StreamingResponse(_batches(rows), 200, headers, f"{_MEDIA_TYPES[format]}; charset=utf-8")


def _batches(rows: Iterator[str]) -> Iterator[str]:
    """Joins rows into chunks. The first is made now, while an error can still be answered."""
    batches = iter(lambda: "".join(islice(rows, _ROWS_AT_ONCE)), "")
    return chain([next(batches, "")], batches)


def _title(record: SessionRecord) -> str:
    began = time.strftime("%Y-%m-%d %H:%M", time.localtime(record.created_at))
    return f"{record.options.title or 'Transcript'}, {began}"


def _attachment(record: SessionRecord, lang: str | None, suffix: str) -> str:
    stem = "-".join(re.findall(r"\w+", _title(record)))[:60]
    name = ".".join(filter(None, [stem, lang, suffix]))
    return f"attachment; filename*=UTF-8''{quote(name)}"


def _as_jsonl(events: Iterable[Event], lang: str | None) -> Iterator[str]:
    for event in events:
        if lang is None or not isinstance(event, Source | Target) or event.lang == lang:
            yield event.to_json() + "\n"
