"""The server itself: its page, its defaults, its health and its metrics."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from starlette.responses import FileResponse

from sst.server import metrics
from sst.server.refusals import stopping, try_later
from sst.server.routes.dependencies import AllSessions
from sst.server.storage import OutageError

router = APIRouter(tags=["Server"])

STATIC = Path(__file__).parents[1] / "static"
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'self'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class Defaults(BaseModel):
    source: str
    targets: list[str]
    latency: str
    speakers: bool
    needs_key: bool


@router.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
async def page() -> FileResponse:
    return FileResponse(STATIC / "index.html", headers=_PAGE_HEADERS)


@router.get("/v1/defaults")
async def defaults(request: Request, sessions: AllSessions) -> Defaults:
    """What a page should offer first."""
    settings = sessions.settings
    return Defaults(
        source=settings.server.source,
        targets=list(settings.server.targets),
        latency=settings.latency,
        speakers=settings.speakers.enabled,
        needs_key=request.app.state.key_digest is not None,
    )


@router.get("/healthz")
async def health(sessions: AllSessions) -> dict[str, str]:
    """200 once the default models are ready, but 503 in a store outage or a shutdown."""
    if sessions.stopping:
        raise stopping()
    if not sessions.ready:
        raise try_later(503, "loading", "The models are still loading.", seconds=1)
    if sessions.store.outage_s:
        raise OutageError
    return {"status": "ready"}


@router.get("/metrics", response_class=Response)
async def prometheus_metrics() -> Response:
    return Response(generate_latest(metrics.REGISTRY), media_type=CONTENT_TYPE_LATEST)
