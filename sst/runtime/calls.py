"""Model calls: how streams ask for them, and how concurrent ones are batched.

A stream is a generator that yields a `Call` and is sent its result. The code that drives the
generator decides where and when the call runs.
"""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Condition, Lock
from typing import Any, Generic, TypeAlias, TypeVar

from sst.config import RemoteSettings
from sst.runtime.ops import Array

R = TypeVar("R")
Program: TypeAlias = Callable[[Mapping[str, Array]], dict[str, Array]]


@dataclass(frozen=True, slots=True)
class Call:
    program: Callable[[Any], Any]
    inputs: Any

    def run(self) -> Any:
        return self.program(self.inputs)


@dataclass(frozen=True, slots=True)
class RemoteCall(Call):
    """A call to a model server. It has no side effect, so after an `OutageError` it is run again.

    If it keeps failing while `probe` does not, it is given up, and its result is None.
    """

    settings: RemoteSettings
    probe: Callable[[], object]  # a request that the server is known to take

    def run(self) -> Any:
        with idle():
            return self.program(self.inputs)


# The server's scheduler sets this, so that it can reuse the worker of a thread that only waits.
while_idle: ContextVar[Callable[[], AbstractContextManager[object]]] = ContextVar(
    "while_idle", default=nullcontext
)


@contextmanager
def idle() -> Iterator[None]:
    """Wrap a wait, during which another session may use this thread's worker."""
    with while_idle.get()():
        outer = while_idle.set(nullcontext)  # a worker can be lent only once
        try:
            yield
        finally:
            while_idle.reset(outer)


Calls: TypeAlias = Generator[Call, Any, R]


def complete(calls: Calls[R]) -> R:
    """Run every call of a generator here and now, and return its result."""
    result = None
    while True:
        try:
            call = calls.send(result)
        except StopIteration as stop:
            value: R = stop.value
            return value
        result = call.run()


Request = TypeVar("Request")

_LARGEST_BATCH = 32  # requests, which bounds a pass's memory
_WAIT_SHARE = 0.25  # of the last pass's duration
_LEAST_WAIT_S, _MOST_WAIT_S = 0.003, 0.03


class Batcher(Generic[Request, R]):
    """Joins the requests of concurrent threads into one pass of a model.

    One pass runs at a time, on a caller's thread, and takes every waiting request. Two callers
    would alternate for ever, each arriving during the other's pass, so a pass first waits a moment
    for as many callers as the last one saw. A lone caller never waits.

    Only the waits are `idle()`. The pass holds a worker, so the server limits it and sees it stall.
    """

    def __init__(self, run_batch: Callable[[Sequence[Request]], Sequence[R]]) -> None:
        self.run_batch = run_batch
        self._waiting: list[tuple[Request, Future[R]]] = []
        self._changed = Condition(Lock())
        self._is_running = False
        self._expected, self._wait_s = 1, 0.0

    def __call__(self, request: Request) -> R:
        answer: Future[R] = Future()
        with self._changed:
            self._waiting.append((request, answer))
            self._changed.notify_all()
        while not answer.done():
            with idle():
                is_leader = self._wait_to_lead(answer)
            if is_leader:
                self._run_pass()
        return answer.result()

    def _wait_to_lead(self, answer: Future[R]) -> bool:
        """Returns True when this thread must run the next pass, or False once `answer` is set."""
        with self._changed:
            self._changed.wait_for(lambda: answer.done() or not self._is_running)
            if answer.done():
                return False
            self._is_running = True
            self._changed.wait_for(lambda: len(self._waiting) >= self._expected, self._wait_s)
            return True

    def _run_pass(self) -> None:
        with self._changed:
            batch, self._waiting = self._waiting[:_LARGEST_BATCH], self._waiting[_LARGEST_BATCH:]
        started = time.monotonic()
        try:
            results = self.run_batch([request for request, _ in batch])
            for (_, answer), result in zip(batch, results, strict=True):
                answer.set_result(result)
        except BaseException as error:  # each caller raises it, so that none waits for ever
            for _, answer in batch:
                if not answer.done():
                    answer.set_exception(error)
        with self._changed:
            self._expected = min(len(batch) + len(self._waiting), _LARGEST_BATCH)
            wait_s = (time.monotonic() - started) * _WAIT_SHARE
            self._wait_s = min(max(wait_s, _LEAST_WAIT_S), _MOST_WAIT_S)
            self._is_running = False
            self._changed.notify_all()
