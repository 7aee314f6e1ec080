"""Pushes a session's events to its viewers, who catch up from the store."""

import asyncio
import json
from collections.abc import AsyncGenerator

from sst.events import SessionEnd
from sst.server.batch import Batch, Extras
from sst.server.heartbeat import HEARTBEAT, Heartbeat
from sst.server.records import EncodedEvent
from sst.server.storage import OutageError, Storage

STATUS = "status"
QUEUE_LIMIT = 256  # a viewer further behind than this many batches goes back to the store
RETRY_S = 0.5
# A write costs the same for one event as for ten, so a large audience waits for a step's last ones.
_GATHER_PER_VIEWER_S, _LONGEST_GATHER_S = 50e-6, 0.05

_Queue = asyncio.Queue[Batch | None]  # None: nothing more comes through this queue
_STORE_DOWN, _STORE_UP = (
    Batch([EncodedEvent(None, STATUS, json.dumps({"type": STATUS, "store": state}))])
    for state in ("down", "up")
)


async def replay(store: Storage, session: str, after: int) -> AsyncGenerator[Batch, None]:
    while page := await asyncio.to_thread(store.page, session, after):
        yield Batch(page)
        after += len(page)


class Broadcast:
    def __init__(self, store: Storage, session: str, heartbeat: Heartbeat) -> None:
        self._store = store
        self._session = session
        self._queues: dict[_Queue, Extras] = {}
        self._gathered: list[EncodedEvent] = []
        self._closed = False
        self._heartbeat = heartbeat

    def publish(self, event: EncodedEvent | None, made_at: float | None = None) -> None:
        """Hands viewers an event, or with None sends them back to the store. It never waits.

        `made_at` is on the loop's clock. What has waited for other writes is not held again.
        """
        if event is None:
            self._hand_out()
            for queue in list(self._queues):
                self._send_back(queue)
            return
        if not self._gathered:
            gather_s = min(len(self._queues) * _GATHER_PER_VIEWER_S, _LONGEST_GATHER_S)
            loop = asyncio.get_running_loop()
            loop.call_at((made_at or loop.time()) + gather_s, self._hand_out)
        self._gathered.append(event)

    def close(self) -> None:
        self._closed = True
        self.publish(None)

    async def follow(self, after: int, extras: Extras) -> AsyncGenerator[Batch, None]:
        """Each stored event after `after` exactly once, and tentative ones while up to date.

        The first heartbeat marks the end of the replay. A batch may hold more than `extras`.
        """
        status = _STORE_UP
        while True:
            # Subscribing before the replay leaves no moment in which an event could be missed.
            queue: _Queue = asyncio.Queue()
            self._queues[queue] = extras
            try:
                more_may_come = await self._is_live()
                if status is _STORE_DOWN:
                    yield (status := _STORE_UP)
                async for stored in replay(self._store, self._session, after):
                    after += len(stored.ids)
                    yield stored
                if not more_may_come:
                    return
                if HEARTBEAT in extras:
                    yield Batch([await self._heartbeat.now()])
                pushed = after
                while batch := await queue.get():
                    if batch.ids and (pushed := batch.ids[0] - 1) > after:
                        break
                    yield batch if pushed == after else _without_replayed(batch, after)
                    pushed += len(batch.ids)
                    after = max(after, pushed)
                    if SessionEnd.type in batch.types:
                        return
            except OutageError:
                if status is _STORE_UP:
                    yield (status := _STORE_DOWN)
                if self._closed:
                    return
                await asyncio.sleep(RETRY_S)
                while not queue.empty():
                    if batch := queue.get_nowait():
                        yield Batch([event for event in batch.events if event.type == HEARTBEAT])
            finally:
                self._queues.pop(queue, None)

    def _hand_out(self) -> None:
        batch, self._gathered = Batch(self._gathered), []
        ids = batch.ids
        is_whole = not ids or ids == list(range(ids[0], ids[0] + len(ids)))  # pub/sub may lose some
        for queue, extras in list(self._queues.items()):
            if not is_whole or queue.qsize() >= QUEUE_LIMIT:
                self._send_back(queue)
            elif ids or not extras.isdisjoint(batch.types):
                queue.put_nowait(batch)

    def _send_back(self, queue: _Queue) -> None:
        del self._queues[queue]
        queue.put_nowait(None)

    async def _is_live(self) -> bool:
        if self._store.outage_s:
            raise OutageError  # spares the threads a time-out for each viewer
        return not self._closed and await asyncio.to_thread(self._store.is_live, self._session)


def _without_replayed(batch: Batch, after: int) -> Batch:
    """The replay has overtaken its first events, and so perhaps its guesses too."""
    return Batch([x for x in batch.events if x.type == HEARTBEAT or (x.id or 0) > after])
