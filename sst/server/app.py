"""Puts the routes together."""

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from sst.server import openai
from sst.server.access import LoopbackOnly, digest
from sst.server.headers import SecurityHeaders
from sst.server.network import Reach
from sst.server.quota import Quota
from sst.server.rate import RateLimit
from sst.server.refusals import answer_errors_in_json
from sst.server.routes import (
    glossary,
    pages,
    pushes,
    sessions,
    socket,
    speakers,
    status,
    transcripts,
    upload,
    viewing,
)
from sst.server.routes.schemas import Problem
from sst.server.sessions import Sessions

MAX_PUBLISHERS = 16  # of a session: the newest, and those whose last audio still awaits its turn


def create_app(all_sessions: Sessions, api_key: str | None, reach: Reach | None = None) -> FastAPI:
    app = FastAPIOffline(  # FastAPI's own /docs page loads its scripts from a CDN
        title="sst",
        summary="Simultaneous speech translation whose text is never taken back.",
        version="1",
        redoc_url=None,
        responses={"4XX": {"model": Problem}, "5XX": {"model": Problem}},
    )
    app.state.sessions = all_sessions
    app.state.reach = reach or Reach()
    app.state.key_digest = digest(api_key) if api_key else None
    limits = all_sessions.settings.server
    app.state.held_bytes = Quota(
        limits.max_held_mb << 20,
        f"Over {limits.max_held_mb} MiB of files are waiting to be read (server.max_held_mb).",
    )
    app.state.publishers = Quota(
        MAX_PUBLISHERS, f"{MAX_PUBLISHERS} publishers are already waiting for this session."
    )
    for routes in (
        sessions,
        upload,
        socket,
        viewing,
        pushes,
        transcripts,
        speakers,
        glossary,
        openai,
        status,
        pages,
    ):
        app.include_router(routes.router)
    app.mount("/static", pages.static_files())
    answer_errors_in_json(app)
    app.add_middleware(RateLimit, per_minute=limits.max_requests_per_minute)
    if not api_key:
        app.add_middleware(LoopbackOnly)
    app.add_middleware(SecurityHeaders)
    return app
