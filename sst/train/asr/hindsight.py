"""True stable-prefix labels for the gate, known once a window has been heard to its end.

A token should wait only if more audio makes the student's choice better. One that stays wrong,
such as an unknown name, gains nothing by waiting.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

_SETTLED_FRAMES = 38  # after a word's end, from which a choice counts as the final one


class Hindsight:
    def __init__(self) -> None:
        self._places: list[tuple[int, int]] = []
        self._seen: list[tuple[Tensor, ...]] = []

    def note(
        self,
        places: Sequence[tuple[int, int]],
        outputs: Mapping[str, Tensor],
        merit: Tensor,
        age: Tensor,
    ) -> None:
        """One step's positions, each named by its window and its index there."""
        self._places += places
        self._seen.append(
            tuple(x.detach().cpu() for x in (outputs["state"], outputs["signs"], merit, age))
        )

    def examples(self) -> tuple[Tensor, Tensor, Tensor]:
        state, signs, merit, age = (torch.cat(parts) for parts in zip(*self._seen, strict=True))
        last_seen = {place: row for row, place in enumerate(self._places)}
        last = torch.tensor([last_seen[place] for place in self._places])
        commit = (1 - (merit[last] - merit).clamp_min(0)) * (age > 0)
        # Leaving out whole words, not their doubtful positions, keeps the labels unbiased.
        known = age[last] >= _SETTLED_FRAMES
        return state[known].bfloat16(), signs[known].half(), commit[known]
