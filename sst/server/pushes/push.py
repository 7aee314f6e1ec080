"""One push at work: a task apart from recognition, which only ever reads what was stored."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from ssl import SSLContext

from sst.captions.breaks import words_of
from sst.captions.talk import regional_tag
from sst.config import CaptionSettings
from sst.server.pushes.backlog import Backlog
from sst.server.pushes.connection import Connection, trust
from sst.server.pushes.sender import Sender
from sst.server.pushes.services import SERVICES
from sst.server.pushes.state import Failure, PushState
from sst.server.records import EncodedEvent

log = logging.getLogger(__name__)


class Push:
    def __init__(
        self,
        state: PushState,
        events: AsyncGenerator[EncodedEvent, None],
        settings: CaptionSettings,
        save: Callable[[], Awaitable[None]],
    ) -> None:
        self.state = state
        self._settings = settings
        self._task = asyncio.create_task(self._run(events, save))

    def is_done_with(self, event_id: int) -> bool:
        return self._task.done() or (self.state.after >= event_id and not self.state.queue)

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _run(
        self, events: AsyncGenerator[EncodedEvent, None], save: Callable[[], Awaitable[None]]
    ) -> None:
        state, settings = self.state, self._settings
        try:
            connection = Connection(settings, await asyncio.to_thread(_prepared, state.info.lang))
            backlog = Backlog(state, settings.max_queued)
            sender = Sender(state, SERVICES[state.info.service](state, connection), settings, save)
            async with aclosing(connection), asyncio.TaskGroup() as tasks:
                for work in (backlog.fill(events), backlog.tick(), sender.run(backlog)):
                    tasks.create_task(work)
        except Exception as error:
            # Only its kind, since its text may quote the URL.
            kind = type(error.exceptions[0] if isinstance(error, ExceptionGroup) else error)
            message = f"The push broke down ({kind.__name__}): remove it and add it again."
            log.error("Caption push %s: %s", state.info.id, message)
            state.info.state = "failing"
            state.info.last_failure = Failure(message=message, at=time.time())


def _prepared(lang: str) -> SSLContext:
    """Reads the files that a first caption would otherwise read on the event loop."""
    words_of(regional_tag(lang), lang)
    return trust()
