"""The live sessions that this server holds: claiming them, and letting them go."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from weakref import WeakValueDictionary

from sst.cascade import Pipeline
from sst.config import ServerSettings
from sst.server import metrics
from sst.server.live import LiveSession
from sst.server.pushes.hub import Pushes
from sst.server.recorder import Recorder
from sst.server.records import SessionRecord
from sst.server.refusals import Refusal, stopping
from sst.server.scheduler import Scheduler
from sst.server.storage import Lease, Notice, OutageError, Storage, Wish

log = logging.getLogger(__name__)

ASK_AGAIN_S = 0.05


class Custody:
    def __init__(
        self,
        settings: ServerSettings,
        store: Storage,
        load: Callable[[SessionRecord], Pipeline],
        pushes: Pushes | None = None,
    ) -> None:
        self.held: dict[str, LiveSession] = {}
        self.stopping = False
        self._settings = settings
        self._store = store
        self._load = load
        self._pushes = pushes
        self.scheduler = Scheduler(settings.workers, settings.stall_s)
        self._claiming: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._keepers: set[asyncio.Task[None]] = set()
        self._errands: dict[tuple[str, Notice], asyncio.Task[None]] = {}
        metrics.SESSIONS.set_function(lambda: len(self.held))
        metrics.BACKLOG.set_function(lambda: sum(live.backlog for live in self.held.values()))

    async def take(self, record: SessionRecord, wish: Wish | None) -> LiveSession | None:
        """The session, live on this server; None if it is over.

        While another gateway holds it, this presses `wish` on that one. Without a wish it is None.
        """
        # In order of arrival, so that the newest publisher is still the last to get it.
        async with self._claiming.setdefault(record.id, asyncio.Lock()):
            while True:
                if live := self.held.get(record.id):
                    if not live.is_leaving:
                        return live
                elif self.stopping:
                    raise stopping()
                elif lease := await asyncio.to_thread(self._store.claim, record.id, wish):
                    return await self.hold(record, lease)
                elif not wish or not await asyncio.to_thread(self._store.is_live, record.id):
                    return None
                await asyncio.sleep(ASK_AGAIN_S)

    async def hold(self, record: SessionRecord, lease: Lease) -> LiveSession:
        load, max_outage_s = partial(self._load, record), self._settings.max_outage_s
        try:
            recorder = await asyncio.to_thread(Recorder, self._store, lease, load, max_outage_s)
            if self.stopping:
                raise stopping()
        except Exception:
            await self._release(lease)
            raise
        live = self.held[record.id] = LiveSession(recorder, self.scheduler)
        if self._pushes:
            self._pushes.take_up(record.id, live)
        keeper = asyncio.create_task(self._keep(lease, live))
        self._keepers.add(keeper)
        keeper.add_done_callback(self._keepers.discard)
        return live

    def notify(self, session: str, notice: Notice) -> None:
        """Acts on news from a shared store, which repeats it for as long as it is true."""
        if (key := (session, notice)) not in self._errands:
            errand = self._errands[key] = asyncio.create_task(self._act_on(session, notice))
            errand.add_done_callback(lambda _: self._errands.pop(key))

    async def suspend(self) -> None:
        self.stopping = True
        flushes = [live.suspend() for live in self.held.values()]
        await asyncio.gather(*flushes, return_exceptions=True)  # a failure is already logged
        await asyncio.gather(*self._keepers, return_exceptions=True)

    def close(self) -> None:
        self.scheduler.close()

    async def _act_on(self, session: str, notice: Notice) -> None:
        try:
            if notice == "orphaned":
                # Holding it ends its open lines, and starts the wait for its publisher.
                if record := await asyncio.to_thread(self._store.find, session):
                    await self.take(record, None)
            elif live := self.held.get(session):
                actions: dict[Notice, Callable[[], Awaitable[None]]] = {
                    "hand_over": live.hand_over,
                    "end": partial(live.end, discard=False),
                    "discard": partial(live.end, discard=True),
                    "lost": live.give_up,
                    "erased": live.abandon,
                }
                await actions[notice]()
        except Refusal:
            pass  # a failure is already logged
        except Exception:
            log.exception("A session could not be taken over")

    async def _keep(self, lease: Lease, live: LiveSession) -> None:
        """Ends the session if it goes idle, and frees its place once it has closed."""
        limit_s = self._settings.idle_s
        while not live.closed.is_set():
            with suppress(TimeoutError, Refusal):  # a failure closes the session, and is logged
                if live.idle_s >= limit_s:
                    await live.expire(limit_s)
                else:
                    await asyncio.wait_for(live.closed.wait(), limit_s - live.idle_s)
        if self._pushes:
            await self._pushes.let_go(lease.session)
        del self.held[lease.session]
        await self._release(lease)

    async def _release(self, lease: Lease) -> None:
        with suppress(OutageError):  # no longer renewed, it runs out by itself
            await asyncio.to_thread(self._store.release, lease)
