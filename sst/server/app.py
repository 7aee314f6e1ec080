"""Puts the routes together."""

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from sst.server import openai
from sst.server.access import LoopbackOnly, digest
from sst.server.headers import SecurityHeaders
from sst.server.network import Reach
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
    if not api_key:
        app.add_middleware(LoopbackOnly)
    app.add_middleware(SecurityHeaders)
    return app
