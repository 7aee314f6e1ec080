"""All the sessions of a server: creating, finding, restoring, expiring and erasing them."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from anyio import to_thread

from sst.cascade import Engines, Pipeline
from sst.config import Settings
from sst.server import metrics
from sst.server.access import digest, new_secret
from sst.server.admission import Admission
from sst.server.broadcast import Broadcast
from sst.server.live import LiveSession
from sst.server.recorder import Recorder
from sst.server.records import EncodedEvent, SessionRecord
from sst.server.refusals import Refusal, stopping
from sst.server.scheduler import Scheduler
from sst.server.store import Store


class Sessions:
    def __init__(self, settings: Settings, store: Store, engines: Engines) -> None:
        self.settings = settings
        self.store = store
        self.admission = Admission(settings.server)
        self.ready = False
        self.stopping = False
        self._engines = engines
        self._scheduler = Scheduler(settings.server.workers)
        self._live: dict[str, LiveSession] = {}
        self._watchers: set[asyncio.Task[None]] = set()
        metrics.SESSIONS.set_function(lambda: len(self._live))
        metrics.BACKLOG.set_function(lambda: sum(live.backlog for live in self._live.values()))

    async def restore(self) -> None:
        for record in await asyncio.to_thread(self.store.unfinished):
            await self._bring_to_life(record)

    async def load_default_models(self) -> None:
        await self._load(self.settings.server.source, self.settings.server.targets, None)
        self.ready = True

    async def create(
        self, source: str, targets: Sequence[str], latency: str | None
    ) -> tuple[SessionRecord, str]:
        """A new session and its token, which is not kept."""
        with self.admission.new_session(len(self._live)):
            pipeline = await self._load(source, targets, latency)
            if self.stopping:
                raise stopping()
            token = new_secret()
            record = SessionRecord(
                id=new_secret(),
                token_digest=digest(token),
                source=pipeline.source,
                targets=tuple(pipeline.targets),
                latency=latency or self.settings.latency,
                created_at=time.time(),
            )
            await asyncio.to_thread(self.store.create, record)
            live = await self._bring_to_life(record)
        await live.start()
        return record, token

    async def find(self, session_id: str) -> SessionRecord:
        record = await asyncio.to_thread(self.store.find, session_id)
        if record is None:
            raise Refusal(404, "not_found", "There is no such session.")
        return record

    def live(self, session_id: str) -> LiveSession | None:
        return self._live.get(session_id)

    async def ack(self, session_id: str) -> int:
        if live := self.live(session_id):
            return live.ack
        return (await asyncio.to_thread(self.store.position, session_id)).ack

    async def erase(self, session_id: str) -> None:
        if live := self.live(session_id):
            await live.abandon()
        await asyncio.to_thread(self.store.erase, session_id)

    async def suspend(self) -> None:
        """Flushes every session and lets its connections go. The next start carries them on."""
        self.stopping = True
        flushes = [live.suspend() for live in self._live.values()]
        await asyncio.gather(*flushes, return_exceptions=True)  # a failure is already logged

    def close(self) -> None:
        self._scheduler.close()

    async def _load(self, source: str, targets: Sequence[str], latency: str | None) -> Pipeline:
        # Apart from the threads that read the store, since a download may take minutes.
        load = partial(self._pipeline, source, targets, latency)
        return await to_thread.run_sync(load, abandon_on_cancel=True)

    def _pipeline(self, source: str, targets: Sequence[str], latency: str | None) -> Pipeline:
        settings = self.settings.with_latency(latency) if latency else self.settings
        return Pipeline(source=source, targets=targets, settings=settings, engines=self._engines)

    async def _bring_to_life(self, record: SessionRecord) -> LiveSession:
        loop = asyncio.get_running_loop()
        broadcast = Broadcast(self.store, record.id)

        def show(event: EncodedEvent) -> None:
            loop.call_soon_threadsafe(broadcast.publish, event)

        pipeline = partial(self._pipeline, record.source, record.targets, record.latency)
        recorder = await asyncio.to_thread(Recorder, self.store, record.id, pipeline, show)
        live = self._live[record.id] = LiveSession(recorder, broadcast, self._scheduler)
        watcher = asyncio.create_task(self._watch(record.id, live))
        self._watchers.add(watcher)
        watcher.add_done_callback(self._watchers.discard)
        return live

    async def _watch(self, session_id: str, live: LiveSession) -> None:
        """Ends the session if it goes idle, and frees its place once it has closed."""
        limit_s = self.settings.server.idle_s
        while not live.closed.is_set():
            with suppress(TimeoutError, Refusal):  # a failure closes the session, and is logged
                if live.idle_s >= limit_s:
                    await live.expire(limit_s)
                else:
                    await asyncio.wait_for(live.closed.wait(), limit_s - live.idle_s)
        del self._live[session_id]
