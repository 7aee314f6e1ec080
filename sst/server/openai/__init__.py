"""The routes that OpenAI's clients call. They share the server's limits, and store nothing."""

from fastapi import APIRouter

from sst.server.openai import files, realtime

router = APIRouter(tags=["OpenAI"])
router.include_router(files.router)
router.include_router(realtime.router)
