"""All the sessions of a server: creating, finding, restoring, ending and erasing them."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial

from anyio import to_thread

from sst.cascade import Engines, Pipeline
from sst.config import Settings
from sst.diar.registry import Registry
from sst.errors import ConfigError
from sst.server import metrics
from sst.server.access import digest, new_secret
from sst.server.admission import Admission
from sst.server.audience import Audience
from sst.server.custody import Custody
from sst.server.heartbeat import State
from sst.server.pushes.hub import Pushes
from sst.server.records import Options, Position, SessionRecord
from sst.server.refusals import Refusal, stopping
from sst.server.storage import LeaseLostError, OutageError, Storage
from sst.server.upkeep import keep_up


class Sessions:
    def __init__(self, settings: Settings, store: Storage, engines: Engines) -> None:
        self.settings = settings
        self.store = store
        self.admission = Admission(settings.server, store.viewers)
        self.audience = Audience(store, self._state)
        self.pushes = Pushes(settings.captions, store, self.audience)
        self.custody = Custody(
            settings.server,
            store,
            lambda r: self._pipeline(r.source, r.targets, r.latency, r.options),
            self.pushes,
        )
        self.glossary_thread = ThreadPoolExecutor(1, "sst-glossary")
        self.ready = False
        self.engines = engines
        metrics.STORE_UP.set_function(lambda: not store.outage_s)
        held = self.custody.held.values()
        metrics.BEHIND.set_function(lambda: sum(x.is_behind for x in held))
        metrics.BACKLOG_S.set_function(lambda: sum(x.backlog_s for x in held))
        metrics.WORST_LAG.set_function(
            lambda: max((x.lag_s or 0.0 for x in held if x.is_speaking), default=0.0)
        )

    @property
    def stopping(self) -> bool:
        return self.custody.stopping

    @property
    def registry(self) -> Registry:
        if not self.settings.speakers.registry:
            raise ConfigError("this server keeps no voices: set speakers.registry to a folder")
        return self.engines.registry(self.settings.speakers.registry)

    async def restore(self) -> None:
        """Takes up the unfinished sessions that no other gateway holds."""
        self._contact = asyncio.create_task(self.store.keep_in_touch(self.custody.notify))
        retention_days = self.settings.server.retention_days
        self._upkeep = asyncio.create_task(keep_up(self.store, retention_days, self.erase))
        with suppress(OutageError, LeaseLostError):  # the rest will be reported as orphans
            for record in await asyncio.to_thread(self.store.unfinished):
                await self.custody.take(record, None)

    async def load_default_models(self) -> None:
        server, options = self.settings.server, Options(speakers=self.settings.speakers.enabled)
        await self.load(server.source, server.targets, None, options)
        self.ready = True

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        """Counts against the limits on sessions for as long as it is held."""
        elsewhere = await asyncio.to_thread(self.store.count_held_elsewhere)
        held = self.custody.held.values()
        speaking, behind = sum(x.is_speaking for x in held), sum(x.is_behind for x in held)
        with self.admission.new_session(len(held) + elsewhere, speaking, behind):
            yield

    async def create(
        self, source: str | None, targets: Sequence[str], latency: str | None, options: Options
    ) -> tuple[SessionRecord, str]:
        """A new session and its token, which is not kept. With no source it is two-way."""
        async with self.place():
            pipeline = await self.load(source, targets, latency, options)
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
                options=options,
            )
            lease = await asyncio.to_thread(self.store.create, record)
            live = await self.custody.hold(record, lease)
        await live.start()
        return record, token

    async def find(self, session_id: str) -> SessionRecord:
        if self.store.outage_s:
            raise OutageError  # at once, where a silent store would cost each request a time-out
        record = await asyncio.to_thread(self.store.find, session_id)
        if record is None:
            raise Refusal(404, "not_found", "There is no such session.")
        return record

    async def ack(self, session_id: str) -> int:
        return (await self.position(session_id)).ack

    async def position(self, session_id: str) -> Position:
        if live := self.custody.held.get(session_id):
            return live.position
        return await asyncio.to_thread(self.store.position, session_id)

    async def end(self, record: SessionRecord, discard: bool) -> None:
        while live := await self.custody.take(record, "discard" if discard else "end"):
            with suppress(LeaseLostError):  # then its new holder is asked
                await live.end(discard)
                return

    async def erase(self, *session_ids: str) -> None:
        for session_id in session_ids:
            await self.pushes.cancel(session_id)
            if live := self.custody.held.get(session_id):
                await live.abandon()
        await asyncio.to_thread(self.store.erase, *session_ids)

    async def suspend(self) -> None:
        """Flushes every session, for the next start or another gateway to carry on."""
        await self.custody.suspend()
        await self.pushes.close()
        self.audience.close()
        self._contact.cancel()
        self._upkeep.cancel()
        await asyncio.wait([self._contact, self._upkeep])

    def close(self) -> None:
        self.custody.close()
        self.glossary_thread.shutdown(cancel_futures=True)

    async def load(
        self, source: str | None, targets: Sequence[str], latency: str | None, options: Options
    ) -> Pipeline:
        # Apart from the threads that read the store, since a download may take minutes.
        load = partial(self._pipeline, source, targets, latency, options)
        return await to_thread.run_sync(load, abandon_on_cancel=True)

    def _state(self, session_id: str) -> State:
        live = self.custody.held.get(session_id)
        return live.state if live else None

    def _pipeline(
        self, source: str | None, targets: Sequence[str], latency: str | None, options: Options
    ) -> Pipeline:
        settings = self.settings.with_latency(latency) if latency else self.settings
        speakers = settings.speakers.model_copy(update={"enabled": options.speakers})
        settings = settings.model_copy(update={"speakers": speakers})
        if source is None:
            return Pipeline(between=targets, settings=settings, engines=self.engines)
        return Pipeline(source=source, targets=targets, settings=settings, engines=self.engines)
