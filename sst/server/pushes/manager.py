"""Starts, stores and stops pushes. They run where their session is held, so never twice."""

import asyncio
import logging
import secrets
from contextlib import suppress
from typing import Protocol

from sst.config import CaptionSettings
from sst.server.http.access import digest
from sst.server.http.errors import ApiError, has_ended
from sst.server.pushes.push import Push
from sst.server.pushes.state import ATTACHMENT, PushInfo, PushState, ServiceName, StoredPushes
from sst.server.store.base import SessionRecord, Store, StoreDownError
from sst.server.viewers.broadcast import Audience

log = logging.getLogger(__name__)

_POLL_S = 0.05
_RETRY_S = 0.5
LAST_WORDS_S = 10.0  # after a session's end
_PARKING_S = {"hand_over": 0.5, "park": 2.0}  # at a hand-over, a new publisher is waiting


class HeldSession(Protocol):
    """What pushes need to know of a `LiveSession`."""

    error: ApiError | None

    @property
    def last_event_id(self) -> int: ...


class SessionPushes:
    """The pushes of one session, and their copy in the store."""

    def __init__(
        self,
        session: str,
        live: HeldSession,
        settings: CaptionSettings,
        store: Store,
        audience: Audience,
    ) -> None:
        self._live = live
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
            raise ApiError(409, "duplicate", "This session already sends captions to that URL.")
        if len(states) >= most:
            message = f"A session has at most {most} pushes (captions.max_pushes)."
            raise ApiError(409, "too_many", message)
        info = PushInfo(id=secrets.token_hex(6), service=service, lang=lang)
        seq = self._stored.retired.get(digest(url), 0)
        states.append(
            state := PushState(info=info, url=url, after=self._live.last_event_id, seq=seq)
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
            raise ApiError(404, "not_found", "This session has no such push.")
        await self._forget(push_id)
        await self._save()

    async def stop(self, grace_s: float = 0.0) -> None:
        """Sends what the session has committed for up to `grace_s`, and then stops."""
        with suppress(TimeoutError):
            async with asyncio.timeout(grace_s):
                await asyncio.wait([self._loading])
                while not self._is_done():  # noqa: ASYNC110 (many things make it so)
                    await asyncio.sleep(_POLL_S)
        self._loading.cancel()
        await asyncio.gather(*(push.stop() for push in self._running.values()))

    async def park(self, grace_s: float) -> None:
        """Stops, and saves the pushes for the session's next holder."""
        await self.stop(grace_s)
        if self._running:
            await self._try_to_save()

    async def finish(self, grace_s: float) -> None:
        """Stops for good. The counts stay for the host to see, but the URLs are erased."""
        await self.stop(grace_s)
        for state in self._stored.pushes:
            state.info.dropped += len(state.queue)
            state.url, state.queue, state.pending = "", [], {}
        if self._running:
            await self._try_to_save()

    def _is_done(self) -> bool:
        return all(push.is_done_with(self._live.last_event_id) for push in self._running.values())

    def _start(self, state: PushState) -> None:
        batches = self._audience.batches(self._session, state.after, frozenset())
        self._running[state.info.id] = Push(state, batches, self._settings, self._try_to_save)

    async def _forget(self, push_id: str) -> None:
        push = self._running.pop(push_id)
        self._stored.retire(push.state)
        await push.stop()

    async def _load(self) -> None:
        while True:
            with suppress(StoreDownError):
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
        if self._live.error:
            raise self._live.error

    async def _save(self) -> None:
        # A cancelled write would go on in its thread, and could land on top of a later one.
        await asyncio.shield(self._write())

    async def _write(self) -> None:
        async with self._writing:
            json = self._stored.model_dump_json()
            await asyncio.to_thread(self._store.save_attachment, self._session, ATTACHMENT, json)

    async def _try_to_save(self) -> None:
        """A failure is only logged, since captions can go on without the store."""
        try:
            if not self._store.outage_s:
                await self._save()
        except Exception as error:
            log.warning("A session's pushes could not be stored (%s)", type(error).__name__)


class PushManager:
    def __init__(self, settings: CaptionSettings, store: Store, audience: Audience) -> None:
        self._settings, self._store, self._audience = settings, store, audience
        self._sessions: dict[str, SessionPushes] = {}
        self._finishing: dict[str, asyncio.Task[None]] = {}

    def take_up(self, session: str, live: HeldSession) -> None:
        self._sessions[session] = SessionPushes(
            session, live, self._settings, self._store, self._audience
        )

    def of(self, session: str, live: HeldSession) -> SessionPushes:
        if pushes := self._sessions.get(session):
            return pushes
        raise live.error or has_ended()

    async def listed(self, record: SessionRecord) -> list[PushInfo]:
        if pushes := self._sessions.get(record.id):
            return await pushes.listed()
        stored = await asyncio.to_thread(StoredPushes.of, self._store, record.id)
        return [state.shown(has_ended=record.ended_at is not None) for state in stored.pushes]

    async def let_go(self, session: str, how: str | None) -> None:
        """Stops the pushes of a session that has closed. Then another gateway may take them up.

        "finish" sends the last words first, in the background. "hand_over" and "park" save the
        pushes for the session's next holder, and "cancel" stops them at once.
        """
        if not (pushes := self._sessions.get(session)):
            return
        if how == "finish":
            self._finishing[session] = asyncio.create_task(self._finish(session, pushes))
        elif how in _PARKING_S:
            await pushes.park(_PARKING_S[how])
            self._sessions.pop(session, None)
        else:
            await self.cancel(session)

    async def cancel(self, session: str) -> None:
        if pushes := self._sessions.pop(session, None):
            await pushes.stop()

    async def close(self) -> None:
        """Waits briefly for the last words of ended sessions. Call it once all were let go."""
        last = [self._sessions.get(session) for session in self._finishing]
        await asyncio.gather(*(pushes.stop(_PARKING_S["park"]) for pushes in last if pushes))
        await asyncio.gather(*self._finishing.values())

    async def _finish(self, session: str, pushes: SessionPushes) -> None:
        await pushes.finish(LAST_WORDS_S)
        self._sessions.pop(session, None)
        del self._finishing[session]
