"""A session's glossary, which only its token may read or change."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from sst.assist.glossary import Entry, Glossary, parse_glossary
from sst.assist.glossary.model import within_limits
from sst.assist.glossary.reading import parse_json
from sst.server.http.errors import bad_requests, not_a_form
from sst.server.routes.dependencies import (
    BINARY,
    AllSessions,
    Owned,
    UntilAnswered,
    claim_for_edit,
    json_schema,
    whole_body,
)
from sst.server.sessions.live import LiveSession
from sst.server.sessions.manager import SessionManager
from sst.server.sessions.worker import stored_glossary

router = APIRouter(prefix="/v1/sessions/{session_id}/glossary", tags=["Glossary"])

T = TypeVar("T")
_FILE_BODY = {"requestBody": {"content": {"application/octet-stream": BINARY}}}


class GlossaryEdit(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"add": [{"en": "budget", "de": "Etat"}]}]}
    )

    add: list[Any] = []
    remove: list[Any] = Field([], description="whole entries, as they were read back")


class EditedGlossary(BaseModel):
    added: list[dict[str, list[str]]] = Field(description="as they were understood")
    total: int


async def _body(request: Request, _: Owned, held: UntilAnswered) -> bytes:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise not_a_form()
    return await whole_body(request, "The glossary", "max_glossary_mb", held)


Body = Annotated[bytes, Depends(_body)]


@router.get("")
def read_glossary(record: Owned, sessions: AllSessions) -> Response:
    """Its `entries`, and the rows of the file that were `skipped`."""
    return _json(stored_glossary(sessions.store, record.id))


@router.put("", openapi_extra=_FILE_BODY)
async def replace_glossary(
    record: Owned,
    sessions: AllSessions,
    body: Body,
    name: Annotated[str, Query(max_length=255, description="for messages")] = "The glossary",
) -> Response:
    """From a file's bytes or the JSON form. It answers like GET."""
    live = await claim_for_edit(sessions, record)

    def put() -> str:
        return live.worker.set_glossary(parse_glossary(body, name, record.languages))

    return _json(await _run_edit(sessions, live, put))


@router.patch("", openapi_extra=json_schema(GlossaryEdit))
async def edit_glossary(record: Owned, sessions: AllSessions, body: Body) -> EditedGlossary:
    """Removes entries and adds others, which win over older ones for the same term."""
    live = await claim_for_edit(sessions, record)

    def edit() -> EditedGlossary:
        wanted = GlossaryEdit.model_validate(parse_json(body))
        add, remove = (Glossary.from_dict({"entries": e}) for e in (wanted.add, wanted.remove))
        before = Glossary.from_dict(json.loads(stored_glossary(sessions.store, record.id)))
        live.worker.set_glossary(after := edited(before, add.entries, remove.entries))
        return EditedGlossary(added=add.to_dict()["entries"], total=len(after.entries))

    return await _run_edit(sessions, live, edit)


@router.delete("", status_code=204)
async def remove_glossary(record: Owned, sessions: AllSessions) -> None:
    live = await claim_for_edit(sessions, record)
    await _run_edit(sessions, live, lambda: live.worker.set_glossary(Glossary()))


def edited(glossary: Glossary, add: Sequence[Entry], remove: Sequence[Entry]) -> Glossary:
    """New entries come first, and so win a shared term. Doing it twice changes nothing more."""
    added = {frozenset(entry.items()): entry for entry in add}
    gone = added.keys() | {frozenset(entry.items()) for entry in remove}
    kept = (entry for entry in glossary.entries if frozenset(entry.items()) not in gone)
    return replace(glossary, entries=within_limits([*added.values(), *kept]))


async def _run_edit(sessions: SessionManager, live: LiveSession, work: Callable[[], T]) -> T:
    """Runs edits one at a time on their own thread, which bounds memory and loses none."""
    with bad_requests():
        result = await asyncio.wrap_future(sessions.glossary_thread.submit(work))
    if live.error:  # another gateway may have read the store just before
        raise live.error
    return result


def _json(text: str) -> Response:
    return Response(text, media_type="application/json")
