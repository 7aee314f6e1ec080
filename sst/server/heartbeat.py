"""Tells a session's viewers that their link is alive, and what the session's clock says."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress

from sst.server.records import EncodedEvent
from sst.server.storage import OutageError, Storage

HEARTBEAT = "heartbeat"
PERIOD_S = 5.0


class Heartbeat:
    def __init__(self, store: Storage, session: str) -> None:
        self._store = store
        self._session = session
        self._first_audio: float | None = None

    async def now(self) -> EncodedEvent:
        if self._first_audio is None and not self._store.outage_s:
            with suppress(OutageError):
                ask = self._store.seconds_since_first_audio
                if elapsed_s := await asyncio.to_thread(ask, self._session):
                    self._first_audio = time.time() - elapsed_s
        wall_s = time.time() - self._first_audio if self._first_audio else 0.0
        form = {"type": HEARTBEAT, "wall_s": round(wall_s, 3)}
        return EncodedEvent(None, HEARTBEAT, json.dumps(form))

    async def keep_up(self, publish: Callable[[EncodedEvent], None]) -> None:
        while True:
            await asyncio.sleep(PERIOD_S)
            publish(await self.now())
