"""Audio in a request body."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse

from sst.errors import SstError
from sst.server.audio.encoding import DECODED, declared_pcm
from sst.server.audio.inbox import Inbox
from sst.server.audio.media import decoded
from sst.server.refusals import Refusal, as_refusal, too_large
from sst.server.routes.dependencies import (
    AUDIO_BODY,
    MAX_NUMBER,
    AllSessions,
    Owned,
    UntilAnswered,
    bounded_body,
    taking_audio,
)
from sst.server.routes.schemas import Ack

router = APIRouter(tags=["Publishing"])


@router.post(
    "/v1/sessions/{session_id}/audio",
    response_model=Ack,
    openapi_extra=AUDIO_BODY,
)
async def send_audio(
    request: Request,
    record: Owned,
    sessions: AllSessions,
    held: UntilAnswered,
    offset: Annotated[
        int | None, Query(ge=0, le=MAX_NUMBER, description="where the body starts, in samples")
    ] = None,
) -> Ack | JSONResponse:
    """A media file or stream, or raw 16-bit little-endian mono. It is processed as it arrives.

    The same path takes a WebSocket with `?token=&rate=&offset=` and binary frames of raw audio.
    """
    pcm = declared_pcm(request.headers.get("content-type", ""))
    limit_mb = sessions.settings.server.max_upload_mb
    refusal = too_large("The audio body", f"{limit_mb} MiB", "max_upload_mb")
    live = await taking_audio(request, record, held)
    is_piece = "content-length" in request.headers
    try:
        async with Inbox(bounded_body(request, limit_mb << 20, refusal)) as body:
            if pcm:
                await live.publish(pcm, offset, body, is_piece=is_piece)
            else:
                async with decoded(body) as samples:
                    await live.publish(DECODED, offset, body, samples, is_piece=is_piece)
    except (Refusal, SstError, ClientDisconnect) as error:
        return as_refusal(error).response(ack=live.ack)
    return Ack(ack=live.ack)
