"""A push's bounded queue, filled from the session's stored events and never waiting for room."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from sst.captions.pieces import Pieces
from sst.events import from_dict
from sst.server.pushes.state import Caption, PushState
from sst.server.records import EncodedEvent

STALE_S = 50.0  # YouTube refuses a caption at 60, and nobody is helped by one so late
_TICK_S = 0.25
_LEAST_STEP_S = 0.001  # YouTube orders captions by their times


class Backlog:
    def __init__(self, state: PushState, max_queued: int) -> None:
        self._state = state
        self._max_queued = max_queued
        self._pieces = Pieces(state.info.lang, state.pending)
        self._has_grown = asyncio.Event()

    async def fill(self, events: AsyncGenerator[EncodedEvent, None]) -> None:
        async with aclosing(events):
            async for event in events:
                if event.id is not None:
                    self._pieces.add(from_dict(json.loads(event.json)), time.time())
                    self._state.after = event.id
                    self._queue_what_is_due()

    async def tick(self) -> None:
        """Words also fall due by waiting."""
        while True:
            await asyncio.sleep(_TICK_S)
            self._queue_what_is_due()

    async def first(self) -> Caption:
        """It keeps its place until `remove_first`, so that a restart can try it again."""
        queue = self._state.queue
        while True:
            while queue and time.time() - queue[0].at > STALE_S:
                self._drop(0)
            if queue:
                return queue[0]
            self._has_grown.clear()
            await self._has_grown.wait()

    def remove_first(self) -> None:
        del self._state.queue[0]

    def _queue_what_is_due(self) -> None:
        state = self._state
        for text, at, is_last in self._pieces.take(time.time()):
            state.latest_at = max(at, state.latest_at + _LEAST_STEP_S)
            state.queue.append(Caption(text=text, at=state.latest_at, is_last=is_last))
            oldest_untried = int(state.queue[0].seq is not None)
            while len(state.queue) - oldest_untried > self._max_queued:
                self._drop(oldest_untried)
            self._has_grown.set()

    def _drop(self, index: int) -> None:
        del self._state.queue[index]
        self._state.info.dropped += 1
