"""How the streaming code asks for model runs without making them.

A stream is a generator that yields a `Call` and is sent its result. Whoever drives it decides
where and when the call runs.
"""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from sst.nn.ops import Array

R = TypeVar("R")
Program: TypeAlias = Callable[[Mapping[str, Array]], dict[str, Array]]


@dataclass(frozen=True, slots=True)
class Call:
    program: Program
    inputs: Mapping[str, Array]

    def run(self) -> dict[str, Array]:
        return self.program(self.inputs)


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
