"""Hands a session's events to its viewers: first those in the store, then new ones as they come.

`Audience` keeps one `Broadcast` for each session that has viewers on this server.
"""

import asyncio
import json
import math
import threading
import time
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from functools import partial
from typing import Literal, NamedTuple

from sst.events import LineEnd, Name, SessionEnd, SessionStart, Source
from sst.server.store.base import EncodedEvent, Store, StoreDownError
from sst.server.viewers.sse import EventBatch, Extras

HEARTBEAT = "heartbeat"
PERIOD_S = 5.0
_LOOKS = 10  # checks in a period for a change of the delay

Delay = Literal["paused", "behind"] | None  # why text is not coming as usual
STATUS = "status"
QUEUE_LIMIT = 256  # a viewer further behind than this many batches goes back to the store
RETRY_S = 0.5
# A write costs the same for one event as for ten, so a large audience waits for a step's last ones.
_GATHER_PER_VIEWER_S, _LONGEST_GATHER_S = 50e-6, 0.05
_Queue = asyncio.Queue[EventBatch | None]  # None: nothing more comes through this queue
_STORE_DOWN, _STORE_UP = (
    EventBatch([EncodedEvent(None, STATUS, json.dumps({"type": STATUS, "store": state}))])
    for state in ("down", "up")
)


class Heartbeat:
    """Tells viewers that their link is alive, the session's time, and why text is late."""

    def __init__(self, store: Store, session: str, delay: Callable[[], Delay]) -> None:
        self._store = store
        self._session = session
        self._delay = delay
        self._told: set[Delay] = set()  # what viewers may now believe
        self._first_audio: float | None = None

    async def now(self) -> EncodedEvent:
        if self._first_audio is None and not self._store.outage_s:
            with suppress(StoreDownError):
                ask = self._store.seconds_since_first_audio
                if elapsed_s := await asyncio.to_thread(ask, self._session):
                    self._first_audio = time.time() - elapsed_s
        wall_s = time.time() - self._first_audio if self._first_audio else 0.0
        form = {"type": HEARTBEAT, "wall_s": round(wall_s, 3)}
        if delay := self._delay():
            form["state"] = delay
        self._told.add(delay)
        return EncodedEvent(None, HEARTBEAT, json.dumps(form))

    async def beat(self, publish: Callable[[EncodedEvent], None]) -> None:
        while True:
            for _ in range(_LOOKS):
                await asyncio.sleep(PERIOD_S / _LOOKS)
                if self._told - {self._delay()}:
                    break
            self._told.clear()
            publish(await self.now())


class LastLines(NamedTuple):
    """Where a viewer starts who has asked for only the last lines."""

    preface: list[EncodedEvent]  # what still holds of the events up to `after`
    after: int
    first_line: int
    mixed_until: float  # earlier lines have events up to this id

    async def of(
        self, batches: AsyncGenerator[EventBatch, None]
    ) -> AsyncGenerator[EventBatch, None]:
        """Drops the earlier lines' events from `batches`, which begin after `self.after`."""
        async with aclosing(batches):
            yield EventBatch(self.preface)
            async for batch in batches:
                is_mixed = batch.ids and batch.ids[0] <= self.mixed_until
                yield EventBatch(list(filter(self._is_kept, batch.events))) if is_mixed else batch

    def _is_kept(self, event: EncodedEvent) -> bool:
        may_be_earlier = event.id is not None and event.id <= self.mixed_until
        line = json.loads(event.json).get("line") if may_be_earlier else None
        return line is None or line >= self.first_line


class LineIndex:
    """The ids at which a session's lines start and end. Any thread may use it."""

    def __init__(self, store: Store, session: str) -> None:
        self._store = store
        self._session = session
        self._lock = threading.Lock()
        self._read = 0
        self._lasting: list[tuple[int, EncodedEvent]] = []
        self._starts: dict[int, int] = {}  # ids, by line
        self._ends: dict[int, int] = {}

    def tail(self, lines: int) -> LastLines:
        with self._lock:
            while page := self._store.page(self._session, self._read):
                for event in page:
                    self._note(event)
            if len(self._starts) <= lines:
                return LastLines([], 0, 1, 0)
            *earlier, first = list(self._starts)[: len(self._starts) - lines + 1]
            after = self._starts[first] - 1
            preface = [event for number, event in self._lasting if number <= after]
            mixed_until = max(self._ends.get(line, math.inf) for line in earlier)
            return LastLines(preface, after, first, mixed_until)

    def _note(self, event: EncodedEvent) -> None:
        self._read += 1
        if event.type in (SessionStart.type, Name.type):
            self._lasting.append((self._read, event))
        elif event.type in (Source.type, LineEnd.type):
            ids = self._starts if event.type == Source.type else self._ends
            ids.setdefault(json.loads(event.json)["line"], self._read)


async def replay(store: Store, session: str, after: int) -> AsyncGenerator[EventBatch, None]:
    while page := await asyncio.to_thread(store.page, session, after):
        yield EventBatch(page)
        after += len(page)


class Broadcast:
    def __init__(self, store: Store, session: str, delay: Callable[[], Delay]) -> None:
        self.followers = 0
        self.lines = LineIndex(store, session)
        self._store = store
        self._session = session
        self._queues: dict[_Queue, Extras] = {}
        self._gathered: list[EncodedEvent] = []
        self._closed = False
        self._heartbeat = Heartbeat(store, session, delay)
        self.beating = asyncio.create_task(self._heartbeat.beat(self.publish))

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

    async def follow(self, after: int, extras: Extras) -> AsyncGenerator[EventBatch, None]:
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
                    yield EventBatch([await self._heartbeat.now()])
                pushed = after
                while batch := await queue.get():
                    if batch.ids and (pushed := batch.ids[0] - 1) > after:
                        break
                    yield batch if pushed == after else _without_replayed(batch, after)
                    pushed += len(batch.ids)
                    after = max(after, pushed)
                    if SessionEnd.type in batch.types:
                        return
            except StoreDownError:
                if status is _STORE_UP:
                    yield (status := _STORE_DOWN)
                if self._closed:
                    return
                await asyncio.sleep(RETRY_S)
                while not queue.empty():
                    if batch := queue.get_nowait():
                        yield EventBatch(
                            [event for event in batch.events if event.type == HEARTBEAT]
                        )
            finally:
                self._queues.pop(queue, None)

    def _hand_out(self) -> None:
        batch, self._gathered = EventBatch(self._gathered), []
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
            raise StoreDownError  # spares the threads a time-out for each viewer
        return not self._closed and await asyncio.to_thread(self._store.is_live, self._session)


def _without_replayed(batch: EventBatch, after: int) -> EventBatch:
    """Drops what the replay has already sent, and tentative events, which may be out of date."""
    return EventBatch([x for x in batch.events if x.type == HEARTBEAT or (x.id or 0) > after])


class Audience:
    def __init__(self, store: Store, delay: Callable[[str], Delay] = lambda _: None) -> None:
        self._store = store
        self._delay = delay
        self._broadcasts: dict[str, Broadcast] = {}
        self.is_closed = False

    async def batches(
        self, session: str, after: int, extras: Extras
    ) -> AsyncGenerator[EventBatch, None]:
        with self._joined(session) as broadcast:
            async with aclosing(broadcast.follow(after, extras)) as batches:
                async for batch in batches:
                    yield batch

    async def tail(self, session: str, lines: int) -> LastLines:
        with self._joined(session) as broadcast:
            return await asyncio.to_thread(broadcast.lines.tail, lines)

    def close(self) -> None:
        """Every viewer gets what is stored, and is let go."""
        self.is_closed = True
        for broadcast in self._broadcasts.values():
            broadcast.close()

    @contextmanager
    def _joined(self, session: str) -> Iterator[Broadcast]:
        broadcast = self._broadcasts.get(session) or self._open(session)
        broadcast.followers += 1
        try:
            yield broadcast
        finally:
            broadcast.followers -= 1
            if not broadcast.followers:
                broadcast.beating.cancel()
                del self._broadcasts[session]
                self._store.watch(session, None)

    def _open(self, session: str) -> Broadcast:
        broadcast = self._broadcasts[session] = Broadcast(
            self._store, session, partial(self._delay, session)
        )
        if self.is_closed:
            broadcast.close()
        loop = asyncio.get_running_loop()

        def watcher(event: EncodedEvent | None) -> None:
            loop.call_soon_threadsafe(broadcast.publish, event, loop.time())

        self._store.watch(session, watcher)
        return broadcast
