"""How the streaming code asks for model runs without making them.

A stream is a generator that yields a `Call` and is sent its result. Whoever drives it decides
where and when the call runs.
"""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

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
    """One that waits on a server. It changes nothing, so after an `OutageError` it is run again.

    If it keeps failing while `probe` does not, it is given up, and its result is None.
    """

    settings: RemoteSettings
    probe: Callable[[], object]  # a request that the server is known to take

    def run(self) -> Any:
        with idle():
            return self.program(self.inputs)


# Whoever rations the processor among threads sets this, to hear when one of them only waits.
while_idle: ContextVar[Callable[[], AbstractContextManager[object]]] = ContextVar(
    "while_idle", default=nullcontext
)


@contextmanager
def idle() -> Iterator[None]:
    """Around a wait, during which another session may have this thread's turn."""
    with while_idle.get()():
        outer = while_idle.set(nullcontext)  # a turn can be lent only once
        try:
            yield
        finally:
            while_idle.reset(outer)


Calls: TypeAlias = Generator[Call, Any, R]


def complete(calls: Calls[R]) -> R:
    """Run every call of a generator here and now, and give its result."""
    result = None
    while True:
        try:
            call = calls.send(result)
        except StopIteration as stop:
            value: R = stop.value
            return value
        result = call.run()
