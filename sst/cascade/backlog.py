"""What a session has been given and has not yet heard. It grows only during an outage."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from sst.audio import Samples
from sst.audio.vad import BLOCK
from sst.events import LineEndReason


@dataclass(frozen=True)
class Break:
    """The audio stops here. What follows is heard afresh."""

    reason: LineEndReason
    lost: int = 0  # samples that did not arrive
    skipped: int = 0  # samples that there was no room for


class Backlog:
    def __init__(self) -> None:
        self._items: deque[Samples | Break] = deque()
        self.samples = 0

    @property
    def next_break(self) -> Break | None:
        """The first item, if it is a break."""
        return self._items[0] if self._items and isinstance(self._items[0], Break) else None

    def __bool__(self) -> bool:
        return bool(self._items)

    def add(self, item: Samples | Break) -> None:
        if not isinstance(item, Break):
            self.samples += len(item)
            last = self._items[-1] if self._items else None
            if isinstance(last, np.ndarray) and len(last) < BLOCK:  # tiny pieces cost memory
                self._items[-1] = np.concatenate([last, item])
                return
        self._items.append(item)

    def take(self) -> Samples | Break:
        item = self._items.popleft()
        if not isinstance(item, Break):
            self.samples -= len(item)
        return item

    def skip_to(self, kept: int) -> None:
        """Put one break in place of all but the newest `kept` samples."""
        lost = skipped = 0
        while self.samples > kept:
            item = self.take()
            if isinstance(item, Break):
                lost, skipped = lost + item.lost, skipped + item.skipped
                continue
            cut = len(item) - max(kept - self.samples, 0)
            skipped += cut
            if cut < len(item):
                self._items.appendleft(item[cut:])
                self.samples = kept
        if skipped:
            self._items.appendleft(Break("interrupted", lost, skipped))
