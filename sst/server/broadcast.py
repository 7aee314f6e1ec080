"""Pushes a session's events to its viewers, who catch up from the store."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import aclosing

from sst.events import SessionEnd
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

    async def follow(self, after: int) -> AsyncGenerator[EncodedEvent, None]:
        """Each stored event after `after` exactly once, and tentative ones while up to date."""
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
                pushed = after
                while event := await queue.get():
                    if event.id is None:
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
            finally:
                self._queues.discard(queue)

    async def _is_live(self) -> bool:
        if self._store.outage_s:
            raise OutageError  # spares the threads a time-out for each viewer
        return not self._closed and await asyncio.to_thread(self._store.is_live, self._session)


class Audience:
    """This server's viewers. Those of one session share a broadcast, and so one subscription."""

    def __init__(self, store: Storage) -> None:
        self._store = store
        self._broadcasts: dict[str, Broadcast] = {}
        self._viewers: Counter[str] = Counter()
        self.is_closed = False

    async def follow(self, session: str, after: int) -> AsyncGenerator[EncodedEvent, None]:
        broadcast = self._broadcasts.get(session) or self._open(session)
        self._viewers[session] += 1
        try:
            async with aclosing(broadcast.follow(after)) as events:
                async for event in events:
                    yield event
        finally:
            self._viewers[session] -= 1
            if not self._viewers[session]:
                del self._viewers[session], self._broadcasts[session]
                self._store.watch(session, None)

    def close(self) -> None:
        """Every viewer gets what is stored, and is let go."""
        self.is_closed = True
        for broadcast in self._broadcasts.values():
            broadcast.close()

    def _open(self, session: str) -> Broadcast:
        broadcast = self._broadcasts[session] = Broadcast(self._store, session)
        if self.is_closed:
            broadcast.close()
        loop = asyncio.get_running_loop()

        def watcher(event: EncodedEvent | None) -> None:
            loop.call_soon_threadsafe(broadcast.publish, event)

        self._store.watch(session, watcher)
        return broadcast
