"""Where a window that has grown too long is cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from sst.stable.units import is_punctuation

_KEPT_FRAMES = (90, 230)  # as in training
_PUNCTUATION_WORTH = 10  # frames of silence


@dataclass(frozen=True)
class Placed:
    """A committed piece of the window: its first token, and the frames that it spans."""

    text: str
    token: int
    start: int
    end: int


def first_kept(pieces: Sequence[Placed], frames: int) -> Placed | None:
    """A word a few seconds back, after the clearest break; None if only the first is left."""
    least, most = _KEPT_FRAMES

    def merit(pair: tuple[Placed, Placed]) -> tuple[int, int]:
        before, piece = pair
        kept = frames - piece.start
        gap = piece.start - before.end + _PUNCTUATION_WORTH * is_punctuation(before.text[-1:])
        return -max(least - kept, kept - most, 0), gap

    pairs = [pair for pair in pairwise(pieces) if pair[1].start > pair[0].start]
    return max(pairs, key=merit)[1] if pairs else None
