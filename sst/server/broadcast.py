"""Pushes a session's events to its viewers, who catch up from the store."""

import asyncio
import json
from collections.abc import AsyncGenerator

from sst.events import SessionEnd
from sst.server.heartbeat import HEARTBEAT, Heartbeat
from sst.server.records import EncodedEvent
from sst.server.storage import OutageError, Storage

QUEUE_LIMIT = 256  # a viewer further behind than this goes back to the store
RETRY_S = 0.5

_Queue = asyncio.Queue[EncodedEvent | None]  # None: nothing more comes through this queue
_STORE_DOWN, _STORE_UP = (
    EncodedEvent(None, "status", json.dumps({"type": "status", "store": state}))
    for state in ("down", "up")
)


async def replay(store: Storage, session: str, after: int) -> AsyncGenerator[EncodedEvent, None]:
    while page := await asyncio.to_thread(store.page, session, after):
        for event in page:
            yield event
        after += len(page)


class Broadcast:
    def __init__(self, store: Storage, session: str) -> None:
        self._store = store
        self._session = session
        self._queues: set[_Queue] = set()
        self._closed = False
        self.heartbeat = Heartbeat(store, session)

    def publish(self, event: EncodedEvent | None) -> None:
        """Hands viewers an event, or with None sends them back to the store. It never waits."""
        for queue in list(self._queues):
            if event and queue.qsize() < QUEUE_LIMIT:
                queue.put_nowait(event)
            else:
                self._queues.discard(queue)
                queue.put_nowait(None)

    def close(self) -> None:
        self._closed = True
        self.publish(None)

    async def follow(
        self, after: int, heartbeat: bool = False
    ) -> AsyncGenerator[EncodedEvent, None]:
        """Each stored event after `after` exactly once, and tentative ones while up to date.

        The first heartbeat marks the end of the replay.
        """
        status = _STORE_UP
        while True:
            # Subscribing before the replay leaves no moment in which an event could be missed.
            queue: _Queue = asyncio.Queue()
            self._queues.add(queue)
            try:
                more_may_come = await self._is_live()
                if status is _STORE_DOWN:
                    yield (status := _STORE_UP)
                async for stored in replay(self._store, self._session, after):
                    after += 1
                    yield stored
                if not more_may_come:
                    return
                if heartbeat:
                    yield await self.heartbeat.now()
                pushed = after
                while event := await queue.get():
                    if event.type == HEARTBEAT:
                        if heartbeat:
                            yield event
                    elif event.id is None:
                        if pushed >= after:  # else the replay has overtaken this guess
                            yield event
                    elif (pushed := event.id) > after + 1:
                        break
                    elif pushed > after:
                        after = pushed
                        yield event
                    if event.type == SessionEnd.type:
                        return
            except OutageError:
                if status is _STORE_UP:
                    yield (status := _STORE_DOWN)
                if self._closed:
                    return
                await asyncio.sleep(RETRY_S)
                while heartbeat and not queue.empty():
                    if (event := queue.get_nowait()) and event.type == HEARTBEAT:
                        yield event
            finally:
                self._queues.discard(queue)

    async def _is_live(self) -> bool:
        if self._store.outage_s:
            raise OutageError  # spares the threads a time-out for each viewer
        return not self._closed and await asyncio.to_thread(self._store.is_live, self._session)
