"""The blocking way to run the cascade: each model call at once, on the caller's thread."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextvars import ContextVar
from threading import Thread
from typing import Any

from sst.cascade.translators import Steps
from sst.errors import ModelError, OutageError
from sst.events import Event, SessionWarning
from sst.runtime.calls import Call, RemoteCall

UNFINISHED = "The last of its text is missing."
POLL_S = 0.05  # for whoever has nothing to do but wait for a server
_BETWEEN_ATTEMPTS_S = 1.0
_STRIKES = 3  # failures of a call, on a server that takes others, before it is given up

# A profiler sets this, to run each call itself. It also gets the steps that wait for the call.
call_runner: ContextVar[Callable[[Call, Steps], Any]] = ContextVar(
    "call_runner", default=lambda call, steps: call.run()
)


class Outage:
    """A call that failed. It is tried again on a thread of its own, since a server may hang."""

    def __init__(self, call: RemoteCall, error: OutageError) -> None:
        self.settings, self.cause = call.settings, str(error)
        self.result: Any = None
        self._call, self._strikes = call, 0
        self._attempt: Future[Any] | None = None
        self._last_attempt = time.monotonic()

    @property
    def is_hopeless(self) -> bool:
        return self._strikes >= _STRIKES

    def is_over(self) -> bool:
        """Never waits. Attempts are made only while somebody asks."""
        if self._attempt and self._attempt.done():
            attempt, self._attempt = self._attempt, None
            try:
                self.result = attempt.result()
                return True
            except OutageError as error:
                self.cause = str(error)
                if self.is_hopeless:
                    return True
        if not self._attempt and time.monotonic() - self._last_attempt >= _BETWEEN_ATTEMPTS_S:
            self._attempt, self._last_attempt = Future(), time.monotonic()
            Thread(target=self._try, args=[self._attempt], name="sst-retry", daemon=True).start()
        return False

    def _try(self, attempt: Future[Any]) -> None:
        try:
            attempt.set_result(self._call.run())
        except Exception as error:
            self._strikes = self._strikes + 1 if self._is_serving() else 0
            attempt.set_exception(error)

    def _is_serving(self) -> bool:
        try:
            self._call.probe()
        except ModelError:
            return False
        return True


class Lane:
    """Runs one model's steps, and sets them aside at a call whose server is down.

    They go on from that very call, so an outage can neither lose nor repeat a word.
    """

    def __init__(self, model: str) -> None:
        """`model` is its name in warnings."""
        self._model = model
        self._parked: Steps | None = None
        self.outage: Outage | None = None

    @property
    def trouble(self) -> str:
        assert self.outage
        return f"The {self._model}'s server is not answering ({self.outage.cause})."

    def run(self, begin: Callable[[], Steps]) -> Iterator[Event]:
        """Goes on with the steps that were set aside or, if there are none, begins new ones."""
        result = None
        if self.outage:
            if not self.outage.is_over():
                return
            outage, self.outage = self.outage, None
            result = outage.result if self._parked else None
            if outage.is_hopeless:
                message = (
                    f"The {self._model}'s server keeps failing on one request ({outage.cause}), "
                    "which is skipped. Some text may be missing."
                )
                yield SessionWarning(code="skipped", message=message)
            yield SessionWarning(code="recovered", message=f"The {self._model}'s server is back.")
        steps, self._parked = self._parked or begin(), None
        while True:
            try:
                step = steps.send(result)
            except StopIteration:
                return
            result = None
            if not isinstance(step, Call):
                yield step
                continue
            try:
                result = call_runner.get()(step, steps)
            except OutageError as error:
                assert isinstance(step, RemoteCall)
                self._parked, self.outage = steps, Outage(step, error)
                message = f"{self.trouble} Its text will follow when it is back."
                yield SessionWarning(code="outage", message=message)
                return

    def give_up(self) -> None:
        """Forget the steps that were set aside."""
        self._parked = None
