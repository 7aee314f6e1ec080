"""Which slots spoke when, as far as a tracker knows."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

Slot = int | None  # None is a voice too brief to judge

_KEPT_S = 90  # longer than any line


@dataclass(frozen=True, slots=True)
class Turn:
    start_s: float
    end_s: float
    slot: Slot

    def overlap(self, start_s: float, end_s: float) -> float:
        return max(min(self.end_s, end_s) - max(self.start_s, start_s), 0)


class Timeline:
    """Speaker turns, which may overlap. A tracker may rewrite the last seconds."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self.known_s = 0.0
        self._merged: dict[int, int] = {}

    def rewrite(self, since_s: float, until_s: float, turns: Iterable[Turn]) -> None:
        """`turns` replace all that was known from `since_s` on."""
        self.turns = [
            replace(turn, end_s=min(turn.end_s, since_s))
            for turn in self.turns
            if turn.start_s < since_s and turn.end_s > until_s - _KEPT_S
        ]
        self.turns += [
            replace(turn, start_s=max(turn.start_s, since_s))
            for turn in turns
            if turn.end_s > since_s
        ]
        self.known_s = until_s

    def erase(self, slot: int) -> None:
        self.turns = [turn for turn in self.turns if turn.slot != slot]

    def successor(self, slot: int) -> int:
        """The slot that this one has been merged into, or else itself."""
        while slot in self._merged:
            slot = self._merged[slot]
        return slot

    def merge(self, old: int, new: int) -> None:
        self._merged[old] = new
        self.turns = [replace(turn, slot=new) if turn.slot == old else turn for turn in self.turns]

    def shares(self, start_s: float, end_s: float) -> dict[Slot, float]:
        """The seconds that each slot speaks in a stretch."""
        seconds: dict[Slot, float] = defaultdict(float)
        for turn in self.turns:
            if turn.end_s > start_s and turn.start_s < end_s:
                seconds[turn.slot] += turn.overlap(start_s, end_s)
        return dict(seconds)


def leader(shares: dict[Slot, float]) -> Slot:
    return max(shares, key=shares.__getitem__, default=None)
