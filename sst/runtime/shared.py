"""A cache of things that are slow to load, such as models, which threads can share."""

from collections.abc import Callable, Hashable
from functools import partial
from threading import Lock
from typing import Any, TypeVar

T = TypeVar("T")


class Shared:
    """Each entry has its own lock, so a download delays only the callers who want that model."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}
        self._making: dict[Hashable, Lock] = {}

    def __call__(self, make: Callable[..., T], *arguments: Hashable) -> T:
        """`make(*arguments)`, or its cached result."""
        return self.keyed((make, *arguments), partial(make, *arguments))

    def keyed(self, key: Hashable, make: Callable[[], T]) -> T:
        """A failure is not cached: the next caller tries again."""
        with self._making.setdefault(key, Lock()):
            if key not in self._made:
                self._made[key] = make()
            made: T = self._made[key]
            return made
