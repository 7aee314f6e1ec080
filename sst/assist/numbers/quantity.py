"""What the readers of all languages find."""

from dataclasses import dataclass, replace
from decimal import Context, Decimal
from fractions import Fraction
from typing import Literal

MAX_DIGITS = 24  # a longer run is a code
_PLACES = 6  # of a value whose decimals never end
_STEEPEST_FALL = 4  # "from 20 to 10 million" shares its scale; "from 900 to 1.2 million" does not
_EXACT = Context(prec=200)

Form = Literal["amount", "fraction", "year", "decade", "month", "ordinal"]


@dataclass(frozen=True)
class Quantity:
    start: int
    end: int
    value: Fraction
    numeral_end: int  # where the unit after it begins
    scale: int = 1  # of the word that ends the numeral, such as "million"
    unit: str | None = None  # a key of units.toml
    form: Form = "amount"
    mark: str = ""  # "+" as said, "±", or ">" for "more than"

    @property
    def may_be_year(self) -> bool:
        """Four digits with no separator, and no round number."""
        return self.end - self.start == 4 and 1900 < self.value < 2100 and self.value != 2000

    def with_unit(self, unit: str, end: int) -> "Quantity":
        return replace(self, unit=unit, end=end)


@dataclass(frozen=True)
class Reading:
    """The outcome up to `end`: no quantity for a time, a code or an idiom, and two for a range."""

    end: int
    quantities: tuple[Quantity, ...] = ()


def amount(start: int, end: int, value: Fraction | int, form: Form = "amount") -> Quantity:
    return Quantity(start, end, Fraction(value), end, form=form)


def alone(quantity: Quantity) -> Reading:
    return Reading(quantity.end, (quantity,))


def as_range(low: Quantity, high: Quantity, may_fall: bool = False) -> Reading:
    """In "five to ten million euros", the five is five million euros."""
    if high.unit is None and low.end == low.numeral_end:  # $5-10 million
        high = replace(high, unit=low.unit)
    if low.unit in (None, high.unit) and low.form == high.form == "amount":
        is_year = low.unit is None and 1900 <= low.value <= 2100 and low.value * 2 > high.value
        highest = high.value / high.scale * (_STEEPEST_FALL if may_fall else 1)
        if low.scale < high.scale and abs(low.value) / low.scale < highest:
            if low.scale == 1:
                low = replace(low, value=low.value * high.scale, scale=high.scale, unit=high.unit)
        elif not is_year or 0 < high.value - low.value < low.value:
            low = replace(low, unit=high.unit)
    if high.form == "year" and low.unit is None:
        low = replace(low, form="year")
    return Reading(high.end, (low, replace(high, unit=high.unit or low.unit)))


def as_years(first: Quantity, last: Quantity) -> Reading | None:
    """1950-53, where the second year leaves out its century."""
    is_year = first.unit is None and 1000 < first.value < 2100 and first.end - first.start == 4
    if not (is_year and first.value % 100 < last.value < 100 and last.unit in (None, "year")):
        return None
    year = amount(last.start, last.end, first.value // 100 * 100 + last.value, "year")
    return Reading(last.end, (replace(first, form="year"), year))


def terminates(value: Fraction) -> bool:
    return pow(10, value.denominator.bit_length(), value.denominator) == 0


def decimal(value: Fraction) -> Decimal:
    """Exact if its decimals end, and rounded if not."""
    if not terminates(value):
        value = round(value, _PLACES + len(str(value.denominator // abs(value.numerator))) - 1)
    return _EXACT.divide(value.numerator, value.denominator)
