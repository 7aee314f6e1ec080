"""A gateway's standing link to the shared store: subscriptions in, and a heartbeat out."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any, cast

import anyio

from sst.server.access import new_secret
from sst.server.records import EncodedEvent
from sst.server.shared import layout
from sst.server.shared.address import TIMEOUT_S, Address
from sst.server.storage import Lease, Notice

log = logging.getLogger(__name__)

RECONNECT_S = 0.25
BEATS_PER_LEASE = 5

Notify = Callable[[str, Notice], None]


class Contact:
    def __init__(
        self,
        address: Address,
        lease_s: float,
        watched: Collection[str],
        viewers: Mapping[str, int],
        show: Callable[[str, EncodedEvent | None], None],
    ) -> None:
        self.name = new_secret()
        self.leases: dict[str, Lease] = {}
        self.watched_changed = asyncio.Event()
        self._address = address
        self._lease_s = lease_s
        self._watched = watched
        self._viewers = viewers
        self._show = show
        self._down_since: float | None = None
        self._last_beat = self._steady_since = -math.inf

    @property
    def outage_s(self) -> float:
        since = self._down_since
        return 0.0 if since is None else max(time.monotonic() - since, 1e-3)

    @property
    def is_steady(self) -> bool:
        """Whether the store has answered for a whole lease, in which any holder could renew.

        After an outage every lease is overdue, and says nothing about its holder.
        """
        now = time.monotonic()
        unbroken = now - self._last_beat < self._lease_s / 2
        return unbroken and now - self._steady_since >= self._lease_s

    async def keep(self, notify: Notify) -> None:
        # anyio's groups cancel until a task stops. On Python 3.11 redis-py can miss a single try.
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._stay_connected, notify)

    async def _stay_connected(self, notify: Notify) -> None:
        while True:
            try:
                await self._connect(notify)
            except* Exception as errors:  # whatever it was, the heartbeat must not stop for good
                self._lose(errors.exceptions[0])
            await asyncio.sleep(RECONNECT_S)

    async def _connect(self, notify: Notify) -> None:
        async with self._address.async_client() as client, client.pubsub() as channels:
            await channels.subscribe(layout.GATEWAY + self.name)
            await _next_message(channels)
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._subscribe, channels)
                tasks.start_soon(self._listen, channels, notify)
                tasks.start_soon(self._beat, client, notify)

    async def _subscribe(self, channels: Any) -> None:
        subscribed: set[str] = set()
        while True:
            self.watched_changed.clear()
            wanted = {layout.EVENTS + session for session in self._watched}
            if new := wanted - subscribed:
                await channels.subscribe(*new)
            if old := subscribed - wanted:
                await channels.unsubscribe(*old)
            subscribed = wanted
            await channels.ping()  # so that silence means a dead link
            with anyio.move_on_after(TIMEOUT_S / 5):
                await self.watched_changed.wait()

    async def _listen(self, channels: Any, notify: Notify) -> None:
        while True:
            message = await _next_message(channels)
            kind, channel, data = message["type"], message["channel"] or "", message["data"]
            if channel.startswith(layout.EVENTS) and kind in ("message", "subscribe"):
                # What came before a subscription took hold is only in the stream.
                event = _decoded(data) if kind == "message" and data else None
                self._show(channel.removeprefix(layout.EVENTS), event)
            elif kind == "message":
                session, token, notice = data.split(" ")
                if self.leases.get(session) == Lease(session, token):
                    notify(session, cast(Notice, notice))

    async def _beat(self, client: Any, notify: Notify) -> None:
        renew = client.register_script(layout.RENEW)
        report = client.register_script(layout.REPORT_VIEWERS)
        while True:
            leases, batch = list(self.leases.values()), client.pipeline(transaction=False)
            for lease in leases:
                await renew(**layout.arguments(lease, self._lease_s), client=batch)
            for session, count in list(self._viewers.items()):
                sender = Lease(session, self.name)
                await report(**layout.arguments(sender, self._lease_s / 2, count), client=batch)
            try:
                *replies, (seconds, microseconds) = await batch.time().execute()
            finally:
                with anyio.CancelScope(shield=True):
                    await batch.reset()  # a cancellation cuts its own clean-up short
            self._note_beat()
            for lease, is_held in zip(leases, replies[: len(leases)], strict=True):
                if not is_held and self.leases.get(lease.session) == lease:
                    notify(lease.session, "lost")
            if self.is_steady:
                now_ms = seconds * 1000 + microseconds // 1000
                for session in await client.zrangebyscore(layout.LEASES, 0, now_ms):
                    notify(session, "orphaned")
            await asyncio.sleep(self._lease_s / BEATS_PER_LEASE)

    def _note_beat(self) -> None:
        now = time.monotonic()
        if self._down_since is not None:
            log.info("The store is back after %.1f s", self.outage_s)
        if now - self._last_beat >= self._lease_s / 2:
            self._steady_since = now
        self._last_beat, self._down_since = now, None

    def _lose(self, error: BaseException) -> None:
        self._last_beat = -math.inf
        if self._down_since is None:
            self._down_since = time.monotonic()
            log.error("The store is unavailable: %s", self._address.explain(error))
            for session in self._watched:
                self._show(session, None)


async def _next_message(channels: Any) -> dict[str, Any]:
    message: dict[str, Any] | None = await channels.get_message(timeout=TIMEOUT_S)
    if message is None:
        raise TimeoutError(f"no answer for {TIMEOUT_S:g} s")
    return message


def _decoded(data: str) -> EncodedEvent:
    number, kind, json = data.split(" ", 2)
    return EncodedEvent(int(number) if number else None, kind, json)
