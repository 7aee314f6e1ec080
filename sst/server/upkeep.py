"""What a server does to its store now and then: erasing old sessions, and finishing writes."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from sst.server.refusals import Refusal
from sst.server.storage import Storage

log = logging.getLogger(__name__)

EVERY_S = 5.0
_DAY_S = 86_400


async def keep_up(
    store: Storage, retention_days: float, erase: Callable[..., Awaitable[None]]
) -> None:
    """Until it is cancelled."""
    kept_s = retention_days * _DAY_S
    while True:
        try:
            with suppress(Refusal):  # the store is away or full, which is in the log
                if kept_s and (old := await asyncio.to_thread(_expired, store, kept_s)):
                    await erase(*old)
                    log.info("Erased %d sessions (server.retention_days)", len(old))
            with suppress(Refusal):
                await asyncio.to_thread(store.tidy)
        except Exception:
            log.exception("The store's upkeep failed")
        await asyncio.sleep(min(EVERY_S, kept_s or EVERY_S))


def _expired(store: Storage, kept_s: float) -> list[str]:
    return store.ended_before(time.time() - kept_s)
