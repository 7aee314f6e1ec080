"""Runs the sessions' blocking work on a few threads, the earliest deadline first."""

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
from queue import SimpleQueue
from threading import Lock, Semaphore, Thread
from typing import Any, TypeVar

from sst.errors import ModelError
from sst.runtime.calls import while_idle
from sst.server import metrics

T = TypeVar("T")

_CLOSING_S = 5.0

_Job = tuple[Callable[[], None], Callable[[BaseException | None], None]]
TURN_S = 0.4  # the most audio that a session may bring to one turn
UPLOAD_PATIENCE_S = 5.0
ASKS_AGAIN_S = 0.005  # by when a session with more audio waiting has asked for its next turn
_LOOKS = 4  # checks for a stall; counted, so that a process that was suspended does not seem stuck


class Clock:
    """The time that the sessions' deadlines run on. A test passes one that it advances itself."""

    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def wait(self, future: asyncio.Future[Any], until: float) -> bool:
        """Waits for `future`, at most until the time `until`. Returns whether it is done."""
        await asyncio.wait([future], timeout=max(until - self.now(), 0))
        return future.done()


class _ThreadPool:
    """Grows to as many threads as are busy. Unlike an executor, a stuck one cannot block exit."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._idle = Semaphore(0)
        self._threads: list[Thread] = []

    def start(self, job: Callable[[], None], then: Callable[[BaseException | None], None]) -> None:
        """Runs `job`, then `then` with its error or None. By then the thread is free again."""
        self._jobs.put((job, then))
        if not self._idle.acquire(blocking=False):
            thread = Thread(target=self._serve, name=self._name, daemon=True)
            thread.start()
            self._threads.append(thread)

    def close(self) -> None:
        for _ in self._threads:
            self._jobs.put(None)
        deadline = time.monotonic() + _CLOSING_S
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _serve(self) -> None:
        while taken := self._jobs.get():
            self._run(*taken)
            del taken  # or an idle thread would keep an ended session in memory

    def _run(self, job: Callable[[], None], then: Callable[[BaseException | None], None]) -> None:
        failure = None
        try:
            job()
        except BaseException as error:
            failure = error
        self._idle.release()
        then(failure)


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
    """Hands out `workers` places. A turn is one piece of work, due once its audio has played.

    An upload's turn is due only after seconds, so it gets what live sessions leave. It still cannot
    starve: its deadline stays put while it waits.

    Work that only waits, as for a remote model, keeps its thread but lends out its place.
    """

    def __init__(self, workers: int, stall_s: float = 60.0, clock: Clock | None = None) -> None:
        self.clock = clock or Clock()
        self._threads = _ThreadPool("sst-worker")
        self._stall_s = stall_s
        self._lock = Lock()
        self._free = workers
        self._waiting: list[tuple[float, int, _Turn, Future[None], Callable[[], None]]] = []
        self._numbers = itertools.count()
        metrics.WAITING.set_function(lambda: len(self._waiting))

    async def run(self, work: Callable[[], T], audio_s: float = 0.0, is_upload: bool = False) -> T:
        """Work that has begun runs on if this is cancelled, or raises `StalledError`."""
        turn, finished, results = _Turn(audio_s, is_upload), Future[None](), list[T]()
        job = partial(self._work, turn, lambda: results.append(work()), self.clock.now())
        finish = partial(self._finish, turn, finished)
        self._ask(turn, finished, partial(self._threads.start, job, finish))
        done = asyncio.wrap_future(finished)
        try:
            await self._watch(turn, done)
            done.result()
            return results.pop()
        finally:
            done.cancel()

    def close(self) -> None:
        self._threads.close()

    async def _watch(self, turn: _Turn, done: asyncio.Future[None]) -> None:
        place, looks = None, 0
        while not await self.clock.wait(done, self.clock.now() + self._stall_s / _LOOKS):
            place, looks = turn.place, looks + 1 if turn.place == place is not None else 0
            if looks == _LOOKS:
                self._give_back(turn)  # a thread cannot be stopped, but the others must go on
                raise StalledError(self._stall_s)

    def _work(self, turn: _Turn, work: Callable[[], None], asked: float) -> None:
        metrics.WAIT.observe(self.clock.now() - asked)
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
            self.clock.sleep(ASKS_AGAIN_S)
            self._give_back(turn)

    def _would_lose_to_upload(self, turn: _Turn) -> bool:
        """Whether an upload is next, while this live session probably has more audio waiting."""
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

    def _ask(self, turn: _Turn, future: Future[None], go: Callable[[], None]) -> None:
        with self._lock:
            deadline = self.clock.now() + turn.patience_s
            heapq.heappush(self._waiting, (deadline, next(self._numbers), turn, future, go))
            self._hand_out()

    def _give_back(self, turn: _Turn) -> None:
        with self._lock:
            self._free += turn.place is not None
            turn.place = None
            self._hand_out()

    def _hand_out(self) -> None:
        while self._free and self._waiting:
            _, number, turn, future, go = heapq.heappop(self._waiting)
            if future.set_running_or_notify_cancel():
                self._free, turn.place = self._free - 1, number
                go()
