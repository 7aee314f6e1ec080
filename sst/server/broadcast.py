"""Pushes a session's events to its viewers, who catch up from the store."""

import asyncio
from collections.abc import AsyncGenerator

from sst.server.records import EncodedEvent
from sst.server.store import Store

QUEUE_LIMIT = 256  # a viewer further behind than this goes back to the store

_Queue = asyncio.Queue[EncodedEvent | None]  # None: nothing more comes through this queue


async def replay(store: Store, session: str, after: int) -> AsyncGenerator[EncodedEvent, None]:
    while page := await asyncio.to_thread(store.page, session, after):
        for event in page:
            yield event
        after += len(page)


class Broadcast:
    def __init__(self, store: Store, session: str) -> None:
        self._store = store
        self._session = session
        self._queues: set[_Queue] = set()
        self._closed = False

    def publish(self, event: EncodedEvent) -> None:
        """Hands viewers an event that is stored or tentative. It never waits for one."""
        for queue in list(self._queues):
            if queue.qsize() < QUEUE_LIMIT:
                queue.put_nowait(event)
            else:
                self._drop(queue)

    def close(self) -> None:
        self._closed = True
        for queue in list(self._queues):
            self._drop(queue)

    async def follow(self, after: int) -> AsyncGenerator[EncodedEvent, None]:
        """Each stored event after `after` exactly once, and tentative ones while up to date."""
        while not self._closed:
            # Subscribing before the replay leaves no moment in which an event could be missed.
            queue: _Queue = asyncio.Queue()
            self._queues.add(queue)
            try:
                async for stored in replay(self._store, self._session, after):
                    after += 1
                    yield stored
                pushed = after
                while event := await queue.get():
                    if event.id is None:
                        if pushed >= after:  # else the replay has overtaken this guess
                            yield event
                    elif (pushed := event.id) > after:
                        after = event.id
                        yield event
            finally:
                self._queues.discard(queue)
        async for stored in replay(self._store, self._session, after):
            yield stored

    def _drop(self, queue: _Queue) -> None:
        self._queues.discard(queue)
        queue.put_nowait(None)
