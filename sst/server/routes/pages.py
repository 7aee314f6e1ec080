"""The web pages: the host's, and the three that only read a session."""

from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

router = APIRouter(include_in_schema=False)

STATIC = Path(__file__).parents[1] / "static"
_REVALIDATE = {"Cache-Control": "no-cache"}  # or an upgrade would mix old and new scripts
_POLICY = "default-src 'self'; base-uri 'none'"


class _Revalidated(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_REVALIDATE)
        return response


def static_files() -> StaticFiles:
    return _Revalidated(directory=STATIC)


def _page(folder: Path, policy: str = _POLICY) -> FileResponse:
    # A session's address is the right to read it, so it must not travel as a referrer.
    headers = {"Content-Security-Policy": policy, "Referrer-Policy": "no-referrer", **_REVALIDATE}
    return FileResponse(folder / "index.html", headers=headers)


@router.api_route("/", methods=["GET", "HEAD"])
async def host_page() -> FileResponse:
    return _page(STATIC / "host", f"{_POLICY}; frame-ancestors 'self'")


# These never look the session up: an overlay must stay blank, and a phone must get words that
# it can read, where the API would answer with JSON. They can do nothing, so anyone may frame them.


@router.api_route("/s/{session_id}", methods=["GET", "HEAD"])
async def audience_page() -> FileResponse:
    return _page(STATIC / "audience")


@router.api_route("/s/{session_id}/{view}", methods=["GET", "HEAD"])
async def special_page(view: Literal["booth", "overlay"]) -> FileResponse:
    # OBS adds a source's custom CSS to the page as a <style> element.
    styles = "; style-src 'self' 'unsafe-inline'" if view == "overlay" else ""
    return _page(STATIC / view, _POLICY + styles)
