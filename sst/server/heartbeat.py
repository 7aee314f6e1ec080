"""Tells a session's viewers that their link is alive, the session's time, and why text is late."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from sst.server.records import EncodedEvent
from sst.server.storage import OutageError, Storage

HEARTBEAT = "heartbeat"
PERIOD_S = 5.0
_LOOKS = 10  # in a period, for a change of state

State = Literal["paused", "behind"] | None


class Heartbeat:
    def __init__(self, store: Storage, session: str, state: Callable[[], State]) -> None:
        self._store = store
        self._session = session
        self._state = state
        self._told: set[State] = set()  # what viewers may now believe
        self._first_audio: float | None = None

    async def now(self) -> EncodedEvent:
        if self._first_audio is None and not self._store.outage_s:
            with suppress(OutageError):
                ask = self._store.seconds_since_first_audio
                if elapsed_s := await asyncio.to_thread(ask, self._session):
                    self._first_audio = time.time() - elapsed_s
        wall_s = time.time() - self._first_audio if self._first_audio else 0.0
        form = {"type": HEARTBEAT, "wall_s": round(wall_s, 3)}
        if state := self._state():
            form["state"] = state
        self._told.add(state)
        return EncodedEvent(None, HEARTBEAT, json.dumps(form))

    async def keep_up(self, publish: Callable[[EncodedEvent], None]) -> None:
        while True:
            for _ in range(_LOOKS):
                await asyncio.sleep(PERIOD_S / _LOOKS)
                if self._told - {self._state()}:
                    break
            self._told.clear()
            publish(await self.now())
