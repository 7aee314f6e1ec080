"""Runs the sessions' blocking work on a few threads, fairly."""

import asyncio
import heapq
import itertools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from sst.server import metrics

TURN_S = 0.4  # the most audio that a session may bring to one turn


class Scheduler:
    """Earliest deadline first, a turn being due once its audio would have played.

    A live publisher brings little audio at a time and so overtakes the full turns of an upload,
    which still cannot starve: its deadline stays put while it waits.
    """

    def __init__(self, workers: int) -> None:
        self._threads = ThreadPoolExecutor(workers, "sst-worker")
        self._free = workers
        self._waiting: list[tuple[float, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()
        metrics.WAITING.set_function(lambda: len(self._waiting))

    async def run(self, work: Callable[[], None], audio_s: float = 0.0) -> None:
        loop = asyncio.get_running_loop()
        turn: asyncio.Future[None] = loop.create_future()
        heapq.heappush(self._waiting, (time.monotonic() + audio_s, next(self._arrivals), turn))
        self._hand_out()
        try:
            with metrics.WAIT.time():
                await turn
            with metrics.STEP.time():
                await loop.run_in_executor(self._threads, work)
        finally:
            if not turn.cancelled():
                self._free += 1
                self._hand_out()

    def _hand_out(self) -> None:
        while self._free and self._waiting:
            *_, turn = heapq.heappop(self._waiting)
            if not turn.cancelled():
                self._free -= 1
                turn.set_result(None)

    def close(self) -> None:
        self._threads.shutdown()
