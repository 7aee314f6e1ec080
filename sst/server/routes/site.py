"""The web pages, and the server's defaults, languages, health and metrics."""

import mimetypes
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

from sst.languages import normalise
from sst.server import metrics
from sst.server.http.errors import stopping, try_later
from sst.server.models import offered_sources, offered_targets
from sst.server.routes.dependencies import AllSessions, PublicUrl
from sst.server.store.base import StoreDownError

router = APIRouter(tags=["Server"])
_page_route = partial(router.api_route, methods=["GET", "HEAD"], include_in_schema=False)

STATIC = Path(__file__).parents[1] / "static"
_REVALIDATE = {"Cache-Control": "no-cache"}  # or an upgrade would mix old and new scripts
_POLICY = "default-src 'self'; base-uri 'none'"

# On Windows these types come from the registry, and browsers refuse a module sent as plain text.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")


class StaticAssets(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_REVALIDATE)
        return response


def _page(folder: Path, policy: str = _POLICY) -> FileResponse:
    # A session's address is the right to read it, so it must not travel as a referrer.
    headers = {"Content-Security-Policy": policy, "Referrer-Policy": "no-referrer", **_REVALIDATE}
    return FileResponse(folder / "index.html", headers=headers)


@_page_route("/")
async def host_page() -> FileResponse:
    return _page(STATIC / "host", f"{_POLICY}; frame-ancestors 'self'")


# These never look the session up: an overlay must stay blank, and a phone must get words that
# it can read, where the API would answer with JSON. They can do nothing, so anyone may frame them.


@_page_route("/s/{session_id}")
async def audience_page() -> FileResponse:
    return _page(STATIC / "audience")


@_page_route("/s/{session_id}/{view}")
async def special_page(view: Literal["booth", "overlay"]) -> FileResponse:
    # OBS adds a source's custom CSS to the page as a <style> element.
    styles = "; style-src 'self' 'unsafe-inline'" if view == "overlay" else ""
    return _page(STATIC / view, _POLICY + styles)


class Defaults(BaseModel):
    source: str
    targets: list[str]
    latency: str
    speakers: bool
    needs_key: bool
    public_url: str | None = Field(description="what phones reach; null if only this machine can")
    max_glossary_mb: int


class Languages(BaseModel):
    sources: list[str]
    targets: list[str] = Field(description="those that `source` can be translated into")


@router.get("/v1/defaults")
async def defaults(request: Request, sessions: AllSessions, public_url: PublicUrl) -> Defaults:
    """What a page should offer first."""
    settings = sessions.settings
    return Defaults(
        source=settings.server.source,
        targets=list(settings.server.targets),
        latency=settings.latency,
        speakers=settings.speakers.enabled,
        needs_key=request.app.state.key_digest is not None,
        public_url=public_url,
        max_glossary_mb=settings.server.max_glossary_mb,
    )


@router.get("/v1/languages")
def offered_languages(
    sessions: AllSessions, source: Annotated[str, Query(max_length=64)] = ""
) -> Languages:
    """A pair's models are fetched when its first session is created, which may still fail."""
    settings, runtime = sessions.settings, sessions.engines.runtime
    source = normalise(source) if source else settings.server.source
    return Languages(
        sources=offered_sources(settings, runtime),
        targets=offered_targets(settings, source, runtime.hardware),
    )


@router.get("/healthz")
async def health(sessions: AllSessions) -> dict[str, str]:
    """200 once the default models are ready, but 503 in a store outage or a shutdown."""
    if sessions.stopping:
        raise stopping()
    if not sessions.ready:
        raise try_later(503, "loading", "The models are still loading.", seconds=1)
    if sessions.store.outage_s:
        raise StoreDownError
    return {"status": "ready"}


@router.get("/metrics", response_class=Response)
async def prometheus_metrics() -> Response:
    return Response(generate_latest(metrics.REGISTRY), media_type=CONTENT_TYPE_LATEST)
