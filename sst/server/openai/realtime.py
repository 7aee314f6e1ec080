"""The WebSocket of realtime translation: who may open it, and how it closes."""

from contextlib import AsyncExitStack, suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from fastapi.security.utils import get_authorization_scheme_param

from sst.languages import normalise
from sst.server.access import require
from sst.server.openai.call import Call
from sst.server.openai.errors import error_response, refusal_for
from sst.server.openai.interpreter import Order
from sst.server.refusals import Refusal
from sst.server.routes.dependencies import AllSessions

router = APIRouter()


@router.websocket("/v1/realtime/translations")
async def translate_live(
    socket: WebSocket, sessions: AllSessions, model: str = "sst", language: str = ""
) -> None:
    failure: Refusal | None = None
    with suppress(WebSocketDisconnect):
        async with AsyncExitStack() as held:
            try:
                _require_key(socket)
                target = (*sessions.settings.server.targets, "en")[0]
                order = Order(sources=(normalise(language),) if language else (), target=target)
                await held.enter_async_context(sessions.place())
                call = Call(socket, sessions, model, order)
            except Exception as error:
                await socket.send_denial_response(error_response(error))
                return
            await socket.accept()
            try:
                await call.run()
            except WebSocketDisconnect:
                return
            except Exception as error:
                failure = refusal_for(error)
        if failure:
            await call.refuse(failure)
        await call.send("session.closed")
        with suppress(RuntimeError):  # the client closed first
            await socket.close(_close_code(failure), failure.code if failure else None)


def _require_key(socket: WebSocket) -> None:
    if key_digest := socket.app.state.key_digest:
        _, bearer = get_authorization_scheme_param(socket.headers.get("authorization"))
        require(bearer, key_digest, "API key")


def _close_code(failure: Refusal | None) -> int:
    """A client that reconnects by itself does so after 1012, but not after a code from 4000."""
    if failure is None:
        return status.WS_1000_NORMAL_CLOSURE
    return status.WS_1012_SERVICE_RESTART if failure.code == "stopping" else 4000 + failure.status
