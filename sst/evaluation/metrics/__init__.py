"""A score kept as one row of statistics per segment, so that it can be pooled and resampled."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Self

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000
TRIALS = 2000  # of the paired test
SEED = 12345
BOOTSTRAP = f"bootstrap:{RESAMPLES}|level:95|seed:{SEED}"

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Measure:
    """`reduce` takes the sum of the rows; or, if `ragged`, all their values in one array."""

    rows: Sequence[Sequence[float]]
    reduce: Callable[[Numbers], float]
    signature: str
    ragged: bool = False

    def __add__(self, other: Self) -> Self:
        return replace(self, rows=[*self.rows, *other.rows])

    def value(self) -> float | None:
        """The score; None where it is undefined."""
        value = self._weighted()(np.ones(len(self.rows), np.int64)) if self.rows else np.nan
        return None if np.isnan(value) else value

    def interval(self) -> tuple[float, float]:
        """The 95% percentile interval of a score that is defined."""
        count, weighted = len(self.rows), self._weighted()
        random = np.random.default_rng(SEED)
        draws = [
            weighted(np.bincount(random.integers(count, size=count), minlength=count))
            for _ in range(RESAMPLES)
        ]
        low, high = np.nanpercentile(draws, [2.5, 97.5])
        return float(low), float(high)

    def p_value(self, other: Self) -> float:
        """How often swapping segments between two runs at random gives so large a difference.

        This is sacrebleu's paired approximate randomisation, for any measure. Unlike sacrebleu it
        counts ties, so that two identical runs do not come out as significantly different.
        """
        ours, theirs = np.array(self.rows, np.float64), np.array(other.rows, np.float64)
        first, second, change = ours.sum(0), theirs.sum(0), theirs - ours

        def difference(moved: Numbers) -> float:
            return abs(self.reduce(first + moved) - self.reduce(second - moved))

        observed = difference(np.zeros_like(first)) - 1e-9
        random = np.random.default_rng(SEED)
        swaps = (random.integers(2, size=len(change)) for _ in range(TRIALS))
        return (1 + sum(difference(swap @ change) >= observed for swap in swaps)) / (1 + TRIALS)

    def _weighted(self) -> Callable[[NDArray[np.int64]], float]:
        if not self.ragged:
            table = np.array(self.rows, np.float64)
            return lambda weights: self.reduce(weights @ table)
        values = np.concatenate(self.rows, dtype=np.float64)
        lengths = [len(row) for row in self.rows]
        return lambda weights: self.reduce(np.repeat(values, np.repeat(weights, lengths)))


Measures = dict[str, Measure]


def ratio(rows: Iterable[tuple[float, float]], signature: str, scale: float = 1.0) -> Measure:
    return Measure(list(rows), lambda s: float(scale * s[0] / s[1]) if s[1] else np.nan, signature)


def mean(values: Iterable[float], signature: str) -> Measure:
    return ratio([(value, 1) for value in values], signature)


def total(values: Iterable[float], signature: str) -> Measure:
    return Measure([(value,) for value in values], lambda sums: int(sums[0]), signature)


def percentile(groups: Iterable[Sequence[float]], rank: float, signature: str) -> Measure:
    rows = [group for group in groups if group]
    return Measure(rows, lambda values: float(np.percentile(values, rank)), signature, ragged=True)


def library(name: str) -> str:
    """A signature's field for the library that computed a score."""
    return f"{name}:{version(name)}"
