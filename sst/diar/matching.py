"""The best slots for a window's runs, taken together."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product

from sst.diar.runs import Run
from sst.diar.timeline import Slot

_TOGETHER_S = 0.25  # of overlap, from which two runs cannot be one person
# What it is worth to agree with the segmentation, in units of similarity.
_SAME_RUN, _SAME_VOICE, _OTHER_VOICE = 0.08, 0.04, 0.08
_CHOICES = 3


def match(runs: Sequence[Run], merits: Sequence[Mapping[Slot, float]]) -> tuple[Slot, ...]:
    """`merits` has, for each run, the slots that it may take and how well it fits them.

    Only a few runs have a choice, so every combination of their best slots is tried.
    """

    def worth(slots: Sequence[Slot]) -> float:
        total = sum(merit[slot] for merit, slot in zip(merits, slots, strict=True))
        # Each run is tied once to each other voice: many short runs weigh no more than a long one.
        ties = {
            (later, runs[earlier].voice, slots[earlier]): _tie(runs[earlier], runs[later])
            for earlier, later in combinations(range(len(runs)), 2)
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
    return -10 if first.overlap(second) >= _TOGETHER_S else -_OTHER_VOICE
