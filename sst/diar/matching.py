"""The best slots for a window's runs, taken together."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from math import inf

from sst.diar.runs import Run
from sst.diar.timeline import Slot

# What it is worth to agree with the segmentation, in units of similarity.
_SAME_RUN, _SAME_VOICE, _OTHER_VOICE = 0.08, 0.04, 0.08
_CHOICES = 3


def match(runs: Sequence[Run], merits: Sequence[Mapping[Slot, float]]) -> tuple[Slot, ...]:
    """`merits` has, for each run, the slots that it may take and how well it fits them.

    Only a few runs have a choice, so every combination of their best slots is tried.
    """
    pairs = list(combinations(range(len(runs)), 2))
    # Two runs with no choice are past mending, and must not spoil every combination alike.
    apart = [
        (a, b)
        for a, b in pairs
        if runs[a].talks_over(runs[b]) and len(merits[a]) * len(merits[b]) > 1
    ]

    def worth(slots: Sequence[Slot]) -> float:
        total = sum(merit[slot] for merit, slot in zip(merits, slots, strict=True))
        if any(slots[a] is not None and slots[a] == slots[b] for a, b in apart):
            return -inf
        # Each run is tied once to each other voice: many short runs weigh no more than a long one.
        ties = {
            (later, runs[earlier].voice, slots[earlier]): _tie(runs[earlier], runs[later])
            for earlier, later in pairs
            if slots[earlier] is not None and slots[earlier] == slots[later]
        }
        return total + sum(ties.values())

    return max(product(*map(_choices, merits)), key=worth)


def _choices(merit: Mapping[Slot, float]) -> list[Slot]:
    ranked = sorted(merit, key=merit.__getitem__, reverse=True)
    return [slot for rank, slot in enumerate(ranked) if rank < _CHOICES or slot is None]


def _tie(first: Run, second: Run) -> float:
    """What it is worth to give both runs the same slot."""
    if first.voice == second.voice:
        return _SAME_RUN if first.end_s == second.start_s else _SAME_VOICE
    return -_OTHER_VOICE
