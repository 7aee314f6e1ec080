"""A session's captions sent on to Zoom, Teams and YouTube, which only its token may see or set."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field, SecretStr

from sst.captions.talk import chosen_language
from sst.server.http.errors import bad_requests
from sst.server.pushes.services import service_of
from sst.server.pushes.state import PushInfo
from sst.server.routes.dependencies import (
    AllSessions,
    Owned,
    claim_for_edit,
    json_body,
    json_schema,
)

router = APIRouter(prefix="/v1/sessions/{session_id}/pushes", tags=["Pushes"])


class NewPush(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    url: SecretStr = Field(description="as the service gave it; its host decides the rules")
    lang: str | None = Field(None, max_length=64, description="default: the first target")


class PushList(BaseModel):
    pushes: list[PushInfo]


@router.post("", status_code=201, openapi_extra=json_schema(NewPush))
async def add_push(request: Request, record: Owned, sessions: AllSessions) -> PushInfo:
    """Sends what is committed from now on."""
    wanted = await json_body(request, NewPush)
    url = wanted.url.get_secret_value().strip()
    with bad_requests():
        service = service_of(url, sessions.settings.captions)
    lang = chosen_language(wanted.lang, record.languages) or (record.targets or record.languages)[0]
    pushes = sessions.pushes.of(record.id, await claim_for_edit(sessions, record))
    return await pushes.add(url, service, lang)


@router.get("")
async def list_pushes(record: Owned, sessions: AllSessions) -> PushList:
    """How each is faring, in the order in which they were added."""
    return PushList(pushes=await sessions.pushes.listed(record))


@router.delete("/{push_id}", status_code=204)
async def remove_push(push_id: str, record: Owned, sessions: AllSessions) -> None:
    """Stops it at once, and erases its URL."""
    await sessions.pushes.of(record.id, await claim_for_edit(sessions, record)).remove(push_id)
