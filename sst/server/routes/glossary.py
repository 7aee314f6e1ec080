"""A session's glossary, which only its token may read or change."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from sst.assist.glossary import Glossary, parse_glossary
from sst.assist.glossary.reading import parse_json
from sst.server import glossaries
from sst.server.live import LiveSession
from sst.server.refusals import bad_requests, not_a_form, too_large
from sst.server.routes.dependencies import (
    BINARY,
    AllSessions,
    Owned,
    UntilAnswered,
    holding,
    json_schema,
    whole_body,
)
from sst.server.sessions import Sessions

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


async def _body(request: Request, _: Owned, sessions: AllSessions, held: UntilAnswered) -> bytes:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise not_a_form()
    limit_mb = sessions.settings.server.max_glossary_mb
    refusal = too_large("The glossary", f"{limit_mb} MiB", "max_glossary_mb")
    return await whole_body(request, limit_mb << 20, refusal, held)


Body = Annotated[bytes, Depends(_body)]


@router.get("")
def read_glossary(record: Owned, sessions: AllSessions) -> Response:
    """Its `entries`, and the rows of the file that were `skipped`."""
    return _json(glossaries.stored_json(sessions.store, record.id))


@router.put("", openapi_extra=_FILE_BODY)
async def replace_glossary(
    record: Owned,
    sessions: AllSessions,
    body: Body,
    name: Annotated[str, Query(max_length=255, description="for messages")] = "The glossary",
) -> Response:
    """From a file's bytes or the JSON form. It answers like GET."""
    live = await holding(sessions, record)

    def put() -> str:
        return live.set_glossary(parse_glossary(body, name, record.languages))

    return _json(await _apart(sessions, live, put))


@router.patch("", openapi_extra=json_schema(GlossaryEdit))
async def edit_glossary(record: Owned, sessions: AllSessions, body: Body) -> EditedGlossary:
    """Removes entries and adds others, which win over older ones for the same term."""
    live = await holding(sessions, record)

    def edit() -> EditedGlossary:
        wanted = GlossaryEdit.model_validate(parse_json(body))
        add, remove = (Glossary.from_dict({"entries": e}) for e in (wanted.add, wanted.remove))
        before = glossaries.load(sessions.store, record.id)
        live.set_glossary(after := glossaries.edited(before, add.entries, remove.entries))
        return EditedGlossary(added=add.to_dict()["entries"], total=len(after.entries))

    return await _apart(sessions, live, edit)


@router.delete("", status_code=204)
async def remove_glossary(record: Owned, sessions: AllSessions) -> None:
    live = await holding(sessions, record)
    await _apart(sessions, live, lambda: live.set_glossary(Glossary()))


async def _apart(sessions: Sessions, live: LiveSession, work: Callable[[], T]) -> T:
    """On no worker of recognition's, and one at a time: that bounds memory and loses no edit."""
    with bad_requests():
        result = await asyncio.wrap_future(sessions.glossary_thread.submit(work))
    if live.closing:  # another gateway may have read the store just before
        raise live.closing
    return result


def _json(text: str) -> Response:
    return Response(text, media_type="application/json")
