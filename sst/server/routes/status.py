"""The server itself: its defaults, its languages, its health and its metrics."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from sst.languages import normalise
from sst.server import languages, metrics
from sst.server.refusals import stopping, try_later
from sst.server.routes.dependencies import AllSessions, PublicUrl
from sst.server.storage import OutageError

router = APIRouter(tags=["Server"])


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
    settings, device = sessions.settings, sessions.engines.runtime.hardware
    source = normalise(source) if source else settings.server.source
    return Languages(
        sources=languages.sources(settings, device),
        targets=languages.targets(settings, source, device),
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
