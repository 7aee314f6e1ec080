"""Transcriptions and translations of a file, whole or as server-sent events."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, aclosing
from typing import Annotated

import numpy as np
from anyio import to_thread
from fastapi import APIRouter, Depends, Request, Response
from sse_starlette import EventSourceResponse
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from sst.events import Event
from sst.server.audio.encoding import DECODED
from sst.server.audio.inbox import Inbox
from sst.server.audio.media import decoded
from sst.server.event_stream import SEND_TIMEOUT_S
from sst.server.openai import results
from sst.server.openai.errors import OpenAiError, OpenAiRoute, error_body, refusal_for
from sst.server.openai.form import form_schema, read_form
from sst.server.openai.interpreter import Interpreter
from sst.server.routes.dependencies import AllSessions, require_key
from sst.server.scheduler import TURN_S
from sst.server.sessions import Sessions

DETECT_AFTER_S = 6.0
_READ_BYTES = 1 << 18
_TURN_BYTES = int(TURN_S * DECODED.rate) * DECODED.sample_bytes

router = APIRouter(
    prefix="/v1/audio",
    route_class=OpenAiRoute,
    dependencies=[Depends(require_key)],
    responses={
        200: {"content": {"text/plain": {}, "text/vtt": {}, "text/event-stream": {}}},
        "4XX": {"model": OpenAiError},
        "5XX": {"model": OpenAiError},
    },
)


async def _held() -> AsyncIterator[AsyncExitStack]:
    """What a request holds is let go after its response, however that ends."""
    async with AsyncExitStack() as held:
        yield held


Held = Annotated[AsyncExitStack, Depends(_held)]


@router.post("/transcriptions", openapi_extra=form_schema())
async def transcribe(request: Request, sessions: AllSessions, held: Held) -> Response:
    """A file's text in the language that is spoken."""
    return await _answer(request, sessions, held, translate=False)


@router.post("/translations", openapi_extra=form_schema())
async def translate(request: Request, sessions: AllSessions, held: Held) -> Response:
    """A file's text in English, or in `target_language`."""
    return await _answer(request, sessions, held, translate=True)


async def _answer(
    request: Request, sessions: Sessions, held: AsyncExitStack, translate: bool
) -> Response:
    await held.enter_async_context(sessions.place())
    fields, file = await held.enter_async_context(read_form(request, sessions.settings.server))
    interpreter = Interpreter(sessions, fields.order(translate), DETECT_AFTER_S)
    held.callback(interpreter.abandon)
    body = await held.enter_async_context(Inbox(_pieces(file), _READ_BYTES))
    samples = await held.enter_async_context(decoded(body))
    events = await held.enter_async_context(aclosing(_events(request, samples, interpreter)))
    if fields.stream:
        first = await anext(events)  # until then, bad audio or a missing model gets its status
        stream = _streamed(first, events, results.Streamed(interpreter), held)
        return EventSourceResponse(stream, sep="\n", send_timeout=SEND_TIMEOUT_S)
    heard = [event async for event in events]
    response = await to_thread.run_sync(results.whole, heard, interpreter, fields)
    await held.aclose()  # so that the client's next request finds the place free
    return response


async def _pieces(file: UploadFile) -> AsyncIterator[bytes]:
    while piece := await file.read(_READ_BYTES):
        yield piece


async def _events(
    request: Request, samples: Inbox, interpreter: Interpreter
) -> AsyncGenerator[Event, None]:
    samples.holds_audio(DECODED.bytes_per_second)
    while data := await samples.read(_TURN_BYTES):
        if await request.is_disconnected():
            raise ClientDisconnect
        async for event in interpreter.hear(np.frombuffer(data, np.float32), samples):
            yield event
    async for event in interpreter.finish():
        yield event


async def _streamed(
    first: Event, rest: AsyncIterator[Event], streamed: results.Streamed, held: AsyncExitStack
) -> AsyncIterator[str]:
    """Only `data:` fields: after an `id:`, OpenAI's client fails on the next keep-alive comment."""
    event: Event | None = first
    try:
        while event:
            for message in streamed.of(event):
                yield json.dumps(message)
            event = await anext(rest, None)
        last = streamed.done()
    except Exception as error:
        last = error_body(refusal_for(error))
    await asyncio.shield(held.aclose())
    yield json.dumps(last)
    yield "[DONE]"
