"""Joins the calls of concurrent threads into one pass of a model."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Condition, Lock
from typing import Generic, TypeVar

from sst.runtime.calls import idle

Request = TypeVar("Request")
Result = TypeVar("Result")

_LARGEST = 32  # requests in a pass, which bounds its memory
_PATIENCE = 0.25  # of the last pass's duration
_LEAST_WAIT_S, _MOST_WAIT_S = 0.003, 0.03


class Batcher(Generic[Request, Result]):
    """One pass runs at a time, on a caller's thread, and takes every request that waits.

    Two callers would take turns for ever, each arriving during the other's pass. So a pass waits
    a moment for as many callers as the last one saw. A caller who is alone never waits.
    """

    def __init__(self, run_many: Callable[[Sequence[Request]], Sequence[Result]]) -> None:
        self._run_many = run_many
        self._waiting: list[tuple[Request, Future[Result]]] = []
        self._changed = Condition(Lock())
        self._is_running = False
        self._company, self._wait_s = 1, 0.0
        self.passes = self.requests = 0

    def __call__(self, request: Request) -> Result:
        answer: Future[Result] = Future()
        with idle():
            with self._changed:
                self._waiting.append((request, answer))
                self._changed.notify_all()
            while batch := self._take(answer):
                self._run(batch)
        return answer.result()

    def _take(self, answer: Future[Result]) -> list[tuple[Request, Future[Result]]]:
        """The next pass, for this thread to run; nothing once `answer` is known."""
        with self._changed:
            self._changed.wait_for(lambda: answer.done() or not self._is_running)
            if answer.done():
                return []
            self._is_running = True
            self._changed.wait_for(lambda: len(self._waiting) >= self._company, self._wait_s)
            batch, self._waiting = self._waiting[:_LARGEST], self._waiting[_LARGEST:]
            return batch

    def _run(self, batch: Sequence[tuple[Request, Future[Result]]]) -> None:
        started = time.monotonic()
        try:
            results = self._run_many([request for request, _ in batch])
            for (_, answer), result in zip(batch, results, strict=True):
                answer.set_result(result)
        except BaseException as error:  # each caller raises it, so that none waits for ever
            for _, answer in batch:
                if not answer.done():
                    answer.set_exception(error)
        with self._changed:
            self.passes, self.requests = self.passes + 1, self.requests + len(batch)
            self._company = min(len(batch) + len(self._waiting), _LARGEST)
            patience = (time.monotonic() - started) * _PATIENCE
            self._wait_s = min(max(patience, _LEAST_WAIT_S), _MOST_WAIT_S)
            self._is_running = False
            self._changed.notify_all()
