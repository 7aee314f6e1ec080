"""Refusals in OpenAI's shape, from which its clients take the cause."""

import logging
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.responses import JSONResponse

from sst.server.refusals import Refusal, as_refusal

log = logging.getLogger(__name__)


class Cause(BaseModel):
    message: str
    type: str
    code: str
    param: None = None


class OpenAiError(BaseModel):
    error: Cause


def refusal_for(error: Exception) -> Refusal:
    refusal = as_refusal(error)
    if refusal.code == "internal":
        log.error("A request failed", exc_info=error)
    return refusal


def error_body(refusal: Refusal) -> dict[str, Any]:
    kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
    return OpenAiError(error=Cause(message=str(refusal), type=kind, code=refusal.code)).model_dump()


def error_response(error: Exception) -> JSONResponse:
    refusal = refusal_for(error)
    headers = dict(refusal.headers or {})
    if "Retry-After" not in headers:
        headers["x-should-retry"] = "false"  # else a client sends its file twice more, in vain
    return JSONResponse(error_body(refusal), refusal.status, headers)


class OpenAiRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_or_refuse(request: Request) -> Response:
            try:
                return await handle(request)
            except Exception as error:
                return error_response(error)

        return handle_or_refuse
