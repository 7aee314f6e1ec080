"""One push: a task that reads a session's stored events, and sends them on as captions."""

import asyncio
import json
import logging
import random
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from ssl import SSLContext

from sst.captions.breaks import words_of
from sst.captions.pieces import Pieces
from sst.captions.talk import regional_tag
from sst.config import CaptionSettings
from sst.events import from_dict
from sst.server.pushes.services import SERVICES, Reply, Service, ServiceClient, tls_context
from sst.server.pushes.state import Caption, PushFailure, PushState
from sst.server.viewers.sse import EventBatch

log = logging.getLogger(__name__)

STALE_S = 50.0  # YouTube refuses a caption at 60, and nobody is helped by one so late
_TICK_S = 0.25
_LEAST_STEP_S = 0.001  # YouTube orders captions by their times
_FIRST_WAIT_S = 0.1  # at most; it doubles with each retry


class Push:
    """Captions wait in `state.queue`, which is bounded. They are sent in order, one at a time."""

    def __init__(
        self,
        state: PushState,
        batches: AsyncGenerator[EventBatch, None],
        settings: CaptionSettings,
        save: Callable[[], Awaitable[None]],
    ) -> None:
        self.state = state
        self._settings, self._save = settings, save
        self._has_grown = asyncio.Event()
        self._task = asyncio.create_task(self._run(batches))

    def is_done_with(self, event_id: int) -> bool:
        return self._task.done() or (self.state.after >= event_id and not self.state.queue)

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _run(self, batches: AsyncGenerator[EventBatch, None]) -> None:
        state = self.state
        try:
            trusted = await asyncio.to_thread(_preload, state.info.lang)
            client = ServiceClient(self._settings, trusted)
            pieces = Pieces(state.info.lang, state.pending)
            async with aclosing(client), asyncio.TaskGroup() as tasks:
                tasks.create_task(self._read(batches, pieces))
                tasks.create_task(self._tick(pieces))
                tasks.create_task(self._send(SERVICES[state.info.service](state, client)))
        except Exception as error:
            # Only its kind, since its text may quote the URL.
            kind = type(error.exceptions[0] if isinstance(error, ExceptionGroup) else error)
            message = f"The push broke down ({kind.__name__}): remove it and add it again."
            log.error("Caption push %s: %s", state.info.id, message)
            state.info.state = "failing"
            state.info.last_failure = PushFailure(message=message, at=time.time())

    async def _read(self, batches: AsyncGenerator[EventBatch, None], pieces: Pieces) -> None:
        async with aclosing(batches):
            async for batch in batches:
                for event in batch.events:
                    if event.id is not None:
                        pieces.add(from_dict(json.loads(event.json)), time.time())
                        self.state.after = event.id
                        self._queue_what_is_due(pieces)

    async def _tick(self, pieces: Pieces) -> None:
        """Queues the words that have waited long enough for more."""
        while True:
            await asyncio.sleep(_TICK_S)
            self._queue_what_is_due(pieces)

    def _queue_what_is_due(self, pieces: Pieces) -> None:
        state = self.state
        for text, at, is_last in pieces.take(time.time()):
            state.latest_at = max(at, state.latest_at + _LEAST_STEP_S)
            state.queue.append(Caption(text=text, at=state.latest_at, is_last=is_last))
            oldest_untried = int(state.queue[0].seq is not None)
            while len(state.queue) - oldest_untried > self._settings.max_queued:
                self._drop(oldest_untried)
            self._has_grown.set()

    def _drop(self, index: int) -> None:
        del self.state.queue[index]
        self.state.info.dropped += 1

    async def _next_caption(self) -> Caption:
        """It stays in the queue while it is sent, so that a restart can try it again."""
        queue = self.state.queue
        while True:
            while queue and time.time() - queue[0].at > STALE_S:
                self._drop(0)
            if queue:
                return queue[0]
            self._has_grown.clear()
            await self._has_grown.wait()

    async def _send(self, service: Service) -> None:
        """Sends captions, and heartbeats between them, until it is cancelled."""
        reply = await service.greet()
        while True:
            if reply:
                self._note(service, reply)
                await self._save()
            try:
                async with asyncio.timeout(self._settings.heartbeat_s):
                    caption, reply = await self._next_caption(), None
            except TimeoutError:
                reply = await service.heartbeat()
                continue
            if await self._deliver(service, caption):
                self.state.info.sent += 1
            else:
                self.state.info.failed += 1
            del self.state.queue[0]
            await self._save()

    async def _deliver(self, service: Service, caption: Caption) -> bool:
        if caption.seq is None:
            caption.seq = self.state.seq = self.state.seq + 1
            await self._save()  # first, or a crash could give its number to another caption
        elif not service.has_seq:
            return False  # a restart cut its request off, and a second could show it twice
        deadline, longest_wait_s = time.monotonic() + self._settings.retry_s, _FIRST_WAIT_S
        while True:
            self._note(service, reply := await service.send(caption))
            if reply.is_success:
                return True
            wait_s = random.uniform(0, longest_wait_s)
            if not service.may_retry(reply) or time.monotonic() + wait_s >= deadline:
                return False
            await asyncio.sleep(wait_s)
            longest_wait_s *= 2

    def _note(self, service: Service, reply: Reply) -> None:
        info = self.state.info
        if reply.is_success:
            info.state = "live"
            return
        message = service.explain(reply)
        if info.state != "failing":
            log.warning("The caption push %s is failing. %s", info.id, message)
        info.state = "failing"
        info.last_failure = PushFailure(message=message, status=reply.status, at=time.time())


def _preload(lang: str) -> SSLContext:
    """Reads the files that a first caption would otherwise read on the event loop."""
    words_of(regional_tag(lang), lang)
    return tls_context()
