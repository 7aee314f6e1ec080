"""As many threads as are busy at once. Unlike an executor's, a stuck one cannot block the exit."""

import time
from collections.abc import Callable
from queue import SimpleQueue
from threading import Semaphore, Thread

_CLOSING_S = 5.0

_Job = tuple[Callable[[], None], Callable[[BaseException | None], None]]


class Threads:
    def __init__(self, name: str) -> None:
        self._name = name
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._idle = Semaphore(0)
        self._threads: list[Thread] = []

    def start(self, job: Callable[[], None], then: Callable[[BaseException | None], None]) -> None:
        """`then` gets its error. The thread is free by then, to take a job that `then` starts."""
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
