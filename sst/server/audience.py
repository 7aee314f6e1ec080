"""This server's viewers. Those of one session share a broadcast, and so one subscription."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager
from functools import partial

from sst.events import Tentative
from sst.server.batch import Batch, Extras
from sst.server.broadcast import STATUS, Broadcast
from sst.server.heartbeat import Heartbeat, State
from sst.server.outline import Outline, Tail
from sst.server.records import EncodedEvent
from sst.server.storage import Storage


class _Room:
    """What is kept of a session for as long as anybody follows it."""

    def __init__(self, store: Storage, session: str, state: Callable[[], State]) -> None:
        self.followers = 0
        heartbeat = Heartbeat(store, session, state)
        self.broadcast = Broadcast(store, session, heartbeat)
        self.outline = Outline(store, session)
        self.beating = asyncio.create_task(heartbeat.keep_up(self.broadcast.publish))


class Audience:
    def __init__(self, store: Storage, state: Callable[[str], State] = lambda _: None) -> None:
        self._store = store
        self._state = state
        self._rooms: dict[str, _Room] = {}
        self.is_closed = False

    async def batches(
        self, session: str, after: int, extras: Extras
    ) -> AsyncGenerator[Batch, None]:
        with self._in(session) as room:
            async with aclosing(room.broadcast.follow(after, extras)) as batches:
                async for batch in batches:
                    yield batch

    async def follow(self, session: str, after: int) -> AsyncGenerator[EncodedEvent, None]:
        extras = frozenset({Tentative.type, STATUS})
        async with aclosing(self.batches(session, after, extras)) as batches:
            async for batch in batches:
                for event in batch.wanted(extras):
                    yield event

    async def tail(self, session: str, lines: int) -> Tail:
        with self._in(session) as room:
            return await asyncio.to_thread(room.outline.tail, lines)

    def close(self) -> None:
        """Every viewer gets what is stored, and is let go."""
        self.is_closed = True
        for room in self._rooms.values():
            room.broadcast.close()

    @contextmanager
    def _in(self, session: str) -> Iterator[_Room]:
        room = self._rooms.get(session) or self._open(session)
        room.followers += 1
        try:
            yield room
        finally:
            room.followers -= 1
            if not room.followers:
                room.beating.cancel()
                del self._rooms[session]
                self._store.watch(session, None)

    def _open(self, session: str) -> _Room:
        room = self._rooms[session] = _Room(self._store, session, partial(self._state, session))
        if self.is_closed:
            room.broadcast.close()
        loop = asyncio.get_running_loop()

        def watcher(event: EncodedEvent | None) -> None:
            loop.call_soon_threadsafe(room.broadcast.publish, event, loop.time())

        self._store.watch(session, watcher)
        return room
