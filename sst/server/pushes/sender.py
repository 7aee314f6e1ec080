"""Sends one push's captions in order, with one request in flight."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable

from sst.config import CaptionSettings
from sst.server.pushes.backlog import Backlog
from sst.server.pushes.connection import Reply
from sst.server.pushes.services import Service
from sst.server.pushes.state import Caption, Failure, PushState

log = logging.getLogger(__name__)

_FIRST_WAIT_S = 0.1  # at most; it doubles with each retry


class Sender:
    def __init__(
        self,
        state: PushState,
        service: Service,
        settings: CaptionSettings,
        save: Callable[[], Awaitable[None]],
    ) -> None:
        self._state = state
        self._service = service
        self._settings = settings
        self._save = save

    async def run(self, backlog: Backlog) -> None:
        """Until it is cancelled."""
        await self._note_and_save(await self._service.greet())
        while True:
            try:
                async with asyncio.timeout(self._settings.heartbeat_s):
                    caption = await backlog.first()
            except TimeoutError:
                await self._note_and_save(await self._service.heartbeat())
                continue
            if await self._deliver(caption):
                self._state.info.sent += 1
            else:
                self._state.info.failed += 1
            backlog.remove_first()
            await self._save()

    async def _deliver(self, caption: Caption) -> bool:
        if caption.seq is None:
            caption.seq = self._state.seq = self._state.seq + 1
            await self._save()  # first, or a crash could give its number to another caption
        elif not self._service.has_seq:
            return False  # a restart cut its request off, and a second could show it twice
        deadline, longest_wait_s = time.monotonic() + self._settings.retry_s, _FIRST_WAIT_S
        while True:
            self._note(reply := await self._service.send(caption))
            if reply.is_success:
                return True
            wait_s = random.uniform(0, longest_wait_s)
            if not self._service.may_retry(reply) or time.monotonic() + wait_s >= deadline:
                return False
            await asyncio.sleep(wait_s)
            longest_wait_s *= 2

    async def _note_and_save(self, reply: Reply | None) -> None:
        if reply:
            self._note(reply)
            await self._save()

    def _note(self, reply: Reply) -> None:
        info = self._state.info
        if reply.is_success:
            info.state = "live"
            return
        message = self._service.explain(reply)
        if info.state != "failing":
            log.warning("The caption push %s is failing. %s", info.id, message)
        info.state = "failing"
        info.last_failure = Failure(message=message, status=reply.status, at=time.time())
