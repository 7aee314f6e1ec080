"""The pushes of one session that this server holds, and their copy in the store."""

import asyncio
import logging
import secrets
from contextlib import suppress

from sst.config import CaptionSettings
from sst.server.access import digest
from sst.server.audience import Audience
from sst.server.live import LiveSession
from sst.server.pushes.addresses import ServiceName
from sst.server.pushes.push import Push
from sst.server.pushes.state import ATTACHMENT, PushInfo, PushState, StoredPushes
from sst.server.refusals import Refusal
from sst.server.storage import OutageError, Storage

log = logging.getLogger(__name__)

_POLL_S = 0.05
_RETRY_S = 0.5


class Outlet:
    def __init__(
        self,
        session: str,
        live: LiveSession,
        settings: CaptionSettings,
        store: Storage,
        audience: Audience,
    ) -> None:
        self.live = live
        self._session, self._settings = session, settings
        self._store, self._audience = store, audience
        self._stored = StoredPushes()
        self._running: dict[str, Push] = {}
        self._writing = asyncio.Lock()
        self._loading = asyncio.create_task(self._load())

    async def listed(self) -> list[PushInfo]:
        await self._loaded()
        return [state.shown(has_ended=False) for state in self._stored.pushes]

    async def add(self, url: str, service: ServiceName, lang: str) -> PushInfo:
        await self._editable()
        states, most = self._stored.pushes, self._settings.max_pushes
        if any(state.url == url for state in states):
            raise Refusal(409, "duplicate", "This session already sends captions to that URL.")
        if len(states) >= most:
            message = f"A session has at most {most} pushes (captions.max_pushes)."
            raise Refusal(409, "too_many", message)
        info = PushInfo(id=secrets.token_hex(6), service=service, lang=lang)
        seq = self._stored.retired.get(digest(url), 0)
        states.append(
            state := PushState(info=info, url=url, after=self.live.last_event_id, seq=seq)
        )
        self._start(state)
        try:
            await self._save()
        except Exception:
            await self._forget(info.id)
            raise
        return state.shown(has_ended=False)

    async def remove(self, push_id: str) -> None:
        await self._editable()
        if push_id not in self._running:
            raise Refusal(404, "not_found", "This session has no such push.")
        await self._forget(push_id)
        await self._save()

    async def stop(self, grace_s: float = 0.0) -> None:
        """Within `grace_s`, it first sends what the session has committed."""
        with suppress(TimeoutError):
            async with asyncio.timeout(grace_s):
                await asyncio.wait([self._loading])
                while not self._is_done():  # noqa: ASYNC110 (many things make it so)
                    await asyncio.sleep(_POLL_S)
        self._loading.cancel()
        await asyncio.gather(*(push.stop() for push in self._running.values()))

    async def park(self, grace_s: float) -> None:
        """For the session's next holder."""
        await self.stop(grace_s)
        if self._running:
            await self._try_to_save()

    async def finish(self, grace_s: float) -> None:
        """The counts stay for the host to see, but the credentials go."""
        await self.stop(grace_s)
        for state in self._stored.pushes:
            state.info.dropped += len(state.queue)
            state.url, state.queue, state.pending = "", [], {}
        if self._running:
            await self._try_to_save()

    def _is_done(self) -> bool:
        return all(push.is_done_with(self.live.last_event_id) for push in self._running.values())

    def _start(self, state: PushState) -> None:
        events = self._audience.follow(self._session, state.after)
        self._running[state.info.id] = Push(state, events, self._settings, self._try_to_save)

    async def _forget(self, push_id: str) -> None:
        push = self._running.pop(push_id)
        self._stored.retire(push.state)
        await push.stop()

    async def _load(self) -> None:
        while True:
            with suppress(OutageError):
                self._stored = await asyncio.to_thread(StoredPushes.of, self._store, self._session)
                break
            await asyncio.sleep(_RETRY_S)
        for state in self._stored.pushes:
            self._start(state)

    async def _loaded(self) -> None:
        await asyncio.wait([self._loading])
        if not self._loading.cancelled():
            self._loading.result()

    async def _editable(self) -> None:
        await self._loaded()
        if self.live.closing:
            raise self.live.closing

    async def _save(self) -> None:
        # A cancelled write would go on in its thread, and could land on top of a later one.
        await asyncio.shield(self._write())

    async def _write(self) -> None:
        async with self._writing:
            json = self._stored.model_dump_json()
            await asyncio.to_thread(self._store.save_attachment, self._session, ATTACHMENT, json)

    async def _try_to_save(self) -> None:
        """Captions go on without the store."""
        try:
            if not self._store.outage_s:
                await self._save()
        except Exception as error:
            log.warning("A session's pushes could not be stored (%s)", type(error).__name__)
