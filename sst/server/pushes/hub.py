"""A server's pushes. A session's run wherever it is held, so no two gateways send them."""

import asyncio

from sst.config import CaptionSettings
from sst.server.audience import Audience
from sst.server.live import LiveSession, has_ended
from sst.server.pushes.outlet import Outlet
from sst.server.pushes.state import PushInfo, StoredPushes
from sst.server.records import SessionRecord
from sst.server.storage import Storage

LAST_WORDS_S = 10.0  # after a session's end
# By the code with which a session closed, where it will go on. A new publisher is waiting.
_PARKING_S = {"replaced": 0.5, "stopping": 2.0}
_NO_LONGER_OURS = ("moved", "store", "not_found")


class Pushes:
    def __init__(self, settings: CaptionSettings, store: Storage, audience: Audience) -> None:
        self._settings, self._store, self._audience = settings, store, audience
        self._outlets: dict[str, Outlet] = {}
        self._finishing: dict[str, asyncio.Task[None]] = {}

    def take_up(self, session: str, live: LiveSession) -> None:
        self._outlets[session] = Outlet(session, live, self._settings, self._store, self._audience)

    def of(self, session: str, live: LiveSession) -> Outlet:
        if outlet := self._outlets.get(session):
            return outlet
        raise live.closing or has_ended()

    async def listed(self, record: SessionRecord) -> list[PushInfo]:
        if outlet := self._outlets.get(record.id):
            return await outlet.listed()
        stored = await asyncio.to_thread(StoredPushes.of, self._store, record.id)
        return [state.shown(has_ended=record.ended_at is not None) for state in stored.pushes]

    async def let_go(self, session: str) -> None:
        """Of a session that has closed. Once this returns, another gateway may take it up."""
        if not (outlet := self._outlets.get(session)):
            return
        code = outlet.live.closing.code if outlet.live.closing else ""
        if code in _PARKING_S:
            await outlet.park(_PARKING_S[code])
            self._outlets.pop(session, None)
        elif code in _NO_LONGER_OURS:
            await self.cancel(session)
        else:
            self._finishing[session] = asyncio.create_task(self._finish(session, outlet))

    async def cancel(self, session: str) -> None:
        """Nothing more is sent."""
        if outlet := self._outlets.pop(session, None):
            await outlet.stop()

    async def close(self) -> None:
        """After every session was let go."""
        last = [self._outlets.get(session) for session in self._finishing]
        await asyncio.gather(*(outlet.stop(_PARKING_S["stopping"]) for outlet in last if outlet))
        await asyncio.gather(*self._finishing.values())

    async def _finish(self, session: str, outlet: Outlet) -> None:
        await outlet.finish(LAST_WORDS_S)
        self._outlets.pop(session, None)
        del self._finishing[session]
