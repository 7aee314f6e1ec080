"""Runs the sessions' blocking work on a few threads, fairly."""

import asyncio
import heapq
import itertools
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import Lock

from sst.errors import ModelError
from sst.runtime.calls import while_idle
from sst.server import metrics
from sst.server.threads import Threads

TURN_S = 0.4  # the most audio that a session may bring to one turn
UPLOAD_PATIENCE_S = 5.0
ASKS_AGAIN_S = 0.005  # by when a session with more audio waiting has asked for its next turn
_LOOKS = 4  # for a stall. They are counted, or a process that was stopped would seem to have one


class StalledError(ModelError):
    def __init__(self, stall_s: float) -> None:
        super().__init__(f"One step has stalled for over {stall_s:g} seconds (server.stall_s).")


@dataclass
class _Turn:
    audio_s: float
    is_upload: bool
    place: int | None = None  # a new number each time that it gets one

    @property
    def patience_s(self) -> float:
        return UPLOAD_PATIENCE_S if self.is_upload else self.audio_s


class Scheduler:
    """Earliest deadline first, a turn being due once its audio would have played.

    An upload's turn is due only after seconds, so it gets what live sessions leave. It still cannot
    starve: its deadline stays put while it waits.

    Work that only waits, as for a remote model, keeps its thread but lends out its place.
    """

    def __init__(self, workers: int, stall_s: float = 60.0) -> None:
        self._threads = Threads("sst-worker")
        self._stall_s = stall_s
        self._lock = Lock()
        self._free = workers
        self._waiting: list[tuple[float, int, _Turn, Future[None], Callable[[], None]]] = []
        self._numbers = itertools.count()
        metrics.WAITING.set_function(lambda: len(self._waiting))

    async def run(
        self, work: Callable[[], None], audio_s: float = 0.0, is_upload: bool = False
    ) -> None:
        """Work that has begun runs on if this is cancelled, or raises `StalledError`."""
        turn, result = _Turn(audio_s, is_upload), Future[None]()
        job = partial(self._work, turn, work, time.monotonic())
        finish = partial(self._finish, turn, result)
        self._ask(turn, result, partial(self._threads.start, job, finish))
        done = asyncio.wrap_future(result)
        try:
            await self._watch(turn, done)
            done.result()
        finally:
            done.cancel()

    def close(self) -> None:
        self._threads.close()

    async def _watch(self, turn: _Turn, done: asyncio.Future[None]) -> None:
        place, looks = None, 0
        while not (await asyncio.wait([done], timeout=self._stall_s / _LOOKS))[0]:
            place, looks = turn.place, looks + 1 if turn.place == place is not None else 0
            if looks == _LOOKS:
                self._give_back(turn)  # a thread cannot be stopped, but the others must go on
                raise StalledError(self._stall_s)

    def _work(self, turn: _Turn, work: Callable[[], None], asked: float) -> None:
        metrics.WAIT.observe(time.monotonic() - asked)
        while_idle.set(partial(self._lent, turn))
        with metrics.STEP.time():
            work()

    def _finish(self, turn: _Turn, result: Future[None], error: BaseException | None) -> None:
        keeps_place = self._would_lose_to_upload(turn)
        if not keeps_place:
            self._give_back(turn)
        if error:
            result.set_exception(error)
        else:
            result.set_result(None)
        if keeps_place:
            time.sleep(ASKS_AGAIN_S)
            self._give_back(turn)

    def _would_lose_to_upload(self, turn: _Turn) -> bool:
        """A full live turn has more behind it, which an upload must not get in before."""
        with self._lock:
            is_upload_next = bool(self._waiting) and self._waiting[0][2].is_upload
        return is_upload_next and math.isclose(turn.patience_s, TURN_S, rel_tol=0.01)

    @contextmanager
    def _lent(self, turn: _Turn) -> Iterator[None]:
        self._give_back(turn)
        try:
            yield
        finally:
            granted: Future[None] = Future()
            self._ask(turn, granted, partial(granted.set_result, None))
            granted.result()

    def _ask(self, turn: _Turn, wish: Future[None], go: Callable[[], None]) -> None:
        with self._lock:
            deadline = time.monotonic() + turn.patience_s
            heapq.heappush(self._waiting, (deadline, next(self._numbers), turn, wish, go))
            self._hand_out()

    def _give_back(self, turn: _Turn) -> None:
        with self._lock:
            self._free += turn.place is not None
            turn.place = None
            self._hand_out()

    def _hand_out(self) -> None:
        while self._free and self._waiting:
            _, number, turn, wish, go = heapq.heappop(self._waiting)
            if wish.set_running_or_notify_cancel():
                self._free, turn.place = self._free - 1, number
                go()
