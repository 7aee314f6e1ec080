"""Stable-prefix labels: how much of the final output each prefix of the input already supports."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile


def common_prefix(first: Sequence[object], second: Sequence[object]) -> int:
    pairs = zip(first, second, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def stable_lengths(partials: Iterable[Sequence[object]], final: Sequence[object]) -> list[int]:
    """The running maximum of how far the outputs of ever longer inputs agree with `final`."""
    return list(accumulate((common_prefix(partial, final) for partial in partials), max))
