"""A limit on something that requests hold for a while."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from sst.server.refusals import try_later


class Quota:
    """For use on the loop. Each owner may hold `most`."""

    def __init__(self, most: int, message: str) -> None:
        self._most, self._message = most, message
        self._held: Counter[str] = Counter()

    @contextmanager
    def hold(self, amount: int = 1, owner: str = "") -> Iterator[None]:
        if self._held[owner] + amount > self._most:
            raise try_later(503, "full", self._message)
        self._held[owner] += amount
        try:
            yield
        finally:
            self._held[owner] -= amount
            if not self._held[owner]:
                del self._held[owner]
