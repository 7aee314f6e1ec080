"""Every error leaves the server as JSON with a code and a message that names the cause."""

import errno
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError, WebSocketRequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse

from sst.errors import ConfigError, InputError, ModelError, SstError


class Refusal(Exception):  # noqa: N818 (some, like the end of a session, are no error)
    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.headers = headers

    def body(self, **extra: int) -> dict[str, str | int]:
        return {"code": self.code, "message": str(self), **extra}

    def response(self, **extra: int) -> JSONResponse:
        return JSONResponse(self.body(**extra), self.status, self.headers)


class DiskError(Refusal, SstError):
    def __init__(self, cause: str) -> None:
        message = f"The server's disk is full or cannot be written ({cause})."
        super().__init__(507, "disk", message, {"Retry-After": "30"})


def try_later(status: int, code: str, message: str, seconds: int = 5) -> Refusal:
    return Refusal(status, code, message, {"Retry-After": str(seconds)})


def stopping() -> Refusal:
    return try_later(503, "stopping", "The server is shutting down.")


def too_large(what: str, limit: str, setting: str) -> Refusal:
    return Refusal(413, "too_large", f"{what} is larger than {limit} (server.{setting}).")


def not_a_form() -> Refusal:
    message = "Send the file itself as the body (curl --data-binary), not a form."
    return Refusal(415, "unsupported_media_type", message)


@contextmanager
def bad_requests() -> Iterator[None]:
    """For input that is not audio."""
    try:
        yield
    except InputError as error:
        raise Refusal(400, "bad_request", str(error)) from None


def as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case InputError():
            return Refusal(400, "bad_audio", str(error))
        case ConfigError():
            return Refusal(400, "bad_request", str(error))
        case ModelError():
            return Refusal(502, "model", str(error))
        case ValidationError() | RequestValidationError() | WebSocketRequestValidationError():
            return Refusal(400, "bad_request", _describe(error.errors()))
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            return DiskError(str(error.strerror))
        case ClientDisconnect():
            return Refusal(400, "disconnected", "The connection closed before the body ended.")
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return Refusal(error.status_code, code, f"{error.detail}.", error.headers)
    return Refusal(500, "internal", "The server failed; its log has the cause.")


def _describe(problems: Iterable[Mapping[str, Any]]) -> str:
    def describe(problem: Mapping[str, Any]) -> str:
        place = ".".join(str(part) for part in problem["loc"]) or "body"
        unknown = problem["type"] == "extra_forbidden"
        return f"{place}: {'this server has no such option' if unknown else problem['msg']}"

    return "; ".join(describe(problem) for problem in problems)


def answer_errors_in_json(app: FastAPI) -> None:
    async def answer(_: HTTPConnection, error: Exception) -> JSONResponse:
        return as_refusal(error).response()

    for kind in (
        Refusal,
        SstError,
        ValidationError,
        RequestValidationError,
        WebSocketRequestValidationError,
        ClientDisconnect,
        HTTPException,
        Exception,  # Starlette raises it again after answering, so it is logged
    ):
        app.add_exception_handler(kind, answer)
