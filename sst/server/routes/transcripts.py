"""What a session has committed so far, as a download."""

import re
import time
from collections.abc import Iterator
from itertools import chain, islice
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from starlette.responses import StreamingResponse

from sst.captions.lines import lines_of
from sst.captions.rttm import as_rttm
from sst.captions.subtitles import as_srt, as_vtt
from sst.captions.talk import chosen_language
from sst.server.records import SessionRecord
from sst.server.routes.dependencies import AllSessions, Readable
from sst.server.transcript import as_jsonl, as_text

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
            rows = as_jsonl(events, chosen)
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
    """The first is made at once, while a failing store can still be answered with an error."""
    batches = iter(lambda: "".join(islice(rows, _ROWS_AT_ONCE)), "")
    return chain([next(batches, "")], batches)


def _title(record: SessionRecord) -> str:
    began = time.strftime("%Y-%m-%d %H:%M", time.localtime(record.created_at))
    return f"{record.options.title or 'Transcript'}, {began}"


def _attachment(record: SessionRecord, lang: str | None, suffix: str) -> str:
    stem = "-".join(re.findall(r"\w+", _title(record)))[:60]
    name = ".".join(filter(None, [stem, lang, suffix]))
    return f"attachment; filename*=UTF-8''{quote(name)}"
