"""Runs the sessions' blocking work on a few threads, fairly."""

import asyncio
import heapq
import itertools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Lock

from sst.nn.calls import while_idle
from sst.server import metrics

TURN_S = 0.4  # the most audio that a session may bring to one turn
_MOST_THREADS = 1 << 16  # they are made as needed, and a session needs one at most


class Scheduler:
    """Earliest deadline first, a turn being due once its audio would have played.

    A live publisher brings little audio at a time and so overtakes the full turns of an upload,
    which still cannot starve: its deadline stays put while it waits.

    Work that only waits, as for a remote model, keeps its thread but lends out its place.
    """

    def __init__(self, workers: int) -> None:
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "sst-worker")
        self._lock = Lock()
        self._free = workers
        self._waiting: list[tuple[float, int, Future[None]]] = []
        self._arrivals = itertools.count()
        metrics.WAITING.set_function(lambda: len(self._waiting))

    async def run(self, work: Callable[[], None], audio_s: float = 0.0) -> None:
        turn = self._ask(audio_s)
        try:
            with metrics.WAIT.time():
                await asyncio.wrap_future(turn)
        except asyncio.CancelledError:
            if not turn.cancel():
                self._give_back()
            raise
        with metrics.STEP.time():
            # Shielded, since only the work itself gives its place back.
            await asyncio.shield(
                asyncio.wrap_future(self._threads.submit(self._work, work, audio_s))
            )

    def close(self) -> None:
        self._threads.shutdown()

    def _work(self, work: Callable[[], None], audio_s: float) -> None:
        while_idle.set(partial(self._lent, audio_s))
        try:
            work()
        finally:
            self._give_back()

    @contextmanager
    def _lent(self, audio_s: float) -> Iterator[None]:
        self._give_back()
        try:
            yield
        finally:
            self._ask(audio_s).result()

    def _ask(self, audio_s: float) -> Future[None]:
        turn: Future[None] = Future()
        with self._lock:
            heapq.heappush(self._waiting, (time.monotonic() + audio_s, next(self._arrivals), turn))
            self._hand_out()
        return turn

    def _give_back(self) -> None:
        with self._lock:
            self._free += 1
            self._hand_out()

    def _hand_out(self) -> None:
        while self._free and self._waiting:
            *_, turn = heapq.heappop(self._waiting)
            if turn.set_running_or_notify_cancel():
                self._free -= 1
                turn.set_result(None)
