"""A number with its unit, as the readers of all languages find it, and how a language writes it."""

from dataclasses import dataclass, replace
from decimal import Context, Decimal
from fractions import Fraction
from math import inf
from typing import Literal

from babel.numbers import format_compact_decimal, format_decimal

from sst.assist.numbers.units import (
    DURATIONS,
    SHARES,
    Units,
    is_money,
    locale_of,
    per_name,
    scales,
    with_unit,
)
from sst.assist.tokens import LinePrefix

MAX_DIGITS = 24  # a longer run is a code
_PLACES = 6  # of a value whose decimals never end
_STEEPEST_FALL = 4  # "from 20 to 10 million" shares its scale; "from 900 to 1.2 million" does not
_EXACT = Context(prec=200)

Form = Literal["amount", "fraction", "year", "decade", "month", "ordinal"]
_MOST_DECIMALS = 4  # before a scale word; with more, plain digits are easier to read
_CENTS = frozenset({2, 4, 5, 10, 20, 25, 50, 100})  # denominators of a price such as 3.50
_DECADES = {"en": "{}s", "de": "{}er", "fr": "années {}", "zh": "{}年代", "ja": "{}年代"}
_YEARS = {"zh": "{}年", "ja": "{}年"}
_ORDINALS = {"de": "{}.", "fr": "{}e", "zh": "第{}", "ja": "第{}"}
_ENGLISH_ENDINGS = {"one": "st", "two": "nd", "few": "rd", "other": "th"}


@dataclass(frozen=True)
class Quantity:
    start: int
    end: int
    value: Fraction
    numeral_end: int  # where the unit after it begins
    scale: int = 1  # of the word that ends the numeral, such as "million"
    unit: str | None = None  # a key of units.toml
    per: str | None = None  # the second unit of a rate, such as metres per second
    form: Form = "amount"
    mark: str = ""  # "+" as said, "±", or ">" for "more than"

    @property
    def may_be_year(self) -> bool:
        """Whether it is four digits in the range of recent years, and not round."""
        return self.end - self.start == 4 and 1900 < self.value < 2100 and self.value != 2000

    def with_unit(self, unit: str, end: int) -> "Quantity":
        return replace(self, unit=unit, end=end)


@dataclass(frozen=True)
class NumberSpan:
    """What was read up to `end`: one quantity, two for a range, none for a code or an idiom."""

    end: int
    quantities: tuple[Quantity, ...] = ()


def amount(start: int, end: int, value: Fraction | int, form: Form = "amount") -> Quantity:
    return Quantity(start, end, Fraction(value), end, form=form)


def alone(quantity: Quantity) -> NumberSpan:
    return NumberSpan(quantity.end, (quantity,))


def with_rate(line: LinePrefix, number: Quantity, units: Units) -> Quantity:
    """Adds the "per second" of "10 meters per second". A share or a duration takes none."""
    if number.unit is None or number.unit in SHARES | DURATIONS:
        return number
    rate = units.rate_at(line, number.end)
    return replace(number, per=rate[0], end=rate[1]) if rate else number


def as_range(
    line: LinePrefix, low: Quantity, high: Quantity, is_change: bool = False
) -> NumberSpan:
    """Gives each end of a range what was said only at the other: "five to ten million euros".

    A change, "from 20 to 10 million", may be a fall.
    """
    is_prefixed = low.end == low.numeral_end and not (low.unit in SHARES and high.scale > 1)
    if high.unit is None and is_prefixed:  # $5-10 million
        high = replace(high, unit=low.unit)
    is_year = low.unit is None and 1900 <= low.value <= 2100 and low.end - low.start == 4
    if is_year and not low.value < high.value < 2 * low.value:
        return NumberSpan(high.end, (low, high))
    if low.unit in (None, high.unit) and low.form == high.form == "amount":
        is_spelled = not any(map(str.isdecimal, line.text[high.start : high.end]))
        scale = _shared_scale(low, high, is_spelled, is_change)
        if is_change or low.value * scale < high.value or low.value < 0:
            low = replace(low, value=low.value * scale, unit=high.unit, per=low.per or high.per)
    if high.form == "year" and low.unit is None:
        low = replace(low, form="year")
    return NumberSpan(high.end, (low, high))


def _shared_scale(low: Quantity, high: Quantity, is_spelled: bool, is_change: bool) -> int:
    """The factor that the first number of a range leaves unsaid, or else 1."""
    if low.scale not in (1, 100) or (low.unit and low.end > low.numeral_end and high.scale == 1):
        return 1
    first, last = abs(low.value), abs(high.value) / high.scale
    # A scale may be inside the numeral: "three hundred", "dreitausend", "300,000". The ends must
    # then be close, unless words leave no doubt: a firm does grow "from 3 to 500" people.
    widest = 1.5 if is_change else inf if is_spelled else 2
    for inner in (100_000, 1000, 100):
        is_said = last % inner == 0 and (inner > 100 or last < 1000 or (is_spelled and last % 1000))
        if is_said and (is_spelled or first > 1) and first < last / inner <= widest * first:
            return inner * high.scale
    highest = last * (_STEEPEST_FALL if is_change else 1)
    return high.scale if first < highest and high.scale > low.scale else 1


def as_years(first: Quantity, last: Quantity) -> NumberSpan | None:
    """1950-53, where the second year leaves out its century."""
    is_year = first.unit is None and 1000 < first.value < 2100 and first.end - first.start == 4
    if not (is_year and first.value % 100 < last.value < 100 and last.unit in (None, "year")):
        return None
    year = amount(last.start, last.end, first.value // 100 * 100 + last.value, "year")
    return NumberSpan(last.end, (replace(first, form="year"), year))


def terminates(value: Fraction) -> bool:
    return pow(10, value.denominator.bit_length(), value.denominator) == 0


def decimal(value: Fraction) -> Decimal:
    """Exact if its decimals end, and rounded if not."""
    if not terminates(value):
        value = round(value, _PLACES + len(str(value.denominator // abs(value.numerator))) - 1)
    return _EXACT.divide(value.numerator, value.denominator)


def write(quantity: Quantity, language: str) -> str:
    """The quantity as `language` writes it. Only the grouping changes, never the value."""
    size, whole = abs(quantity.value), int(quantity.value)
    match quantity.form:
        case "year":
            return _YEARS.get(language, "{}").format(whole)
        case "decade":
            return _DECADES.get(language, "{}s").format(whole)
        case "month":
            return str(locale_of(language).months["stand-alone"]["wide"][whole])
        case "ordinal" if language == "en":
            return f"{whole}{_ENGLISH_ENDINGS[locale_of('en').ordinal_form(whole)]}"
        case "ordinal":
            return _ORDINALS.get(language, "{}.").format(whole)
    is_fraction = (quantity.form == "fraction" and not quantity.unit) or not terminates(size)
    if is_fraction and size < 1:
        number = str(size)
    elif is_money(quantity.unit) and size < 1000 and size.denominator in _CENTS:
        number = format_decimal(decimal(size), "0.00", locale=locale_of(language))
    else:
        number = ("" if terminates(size) else "≈") + _digits(size, language)
    if quantity.unit:
        number = with_unit(number, decimal(size), quantity.unit, language)
    if quantity.per:
        number += f"/{per_name(quantity.per, language)}"
    return quantity.mark + ("-" if quantity.value < 0 else "") + number


def _digits(size: Fraction, language: str) -> str:
    locale, exact = locale_of(language), decimal(size)
    # Nobody writes "15 thousand", but 1.5万 is how 15,000 is said.
    scale = max((scale for scale in scales(language).values() if 1000 < scale <= size), default=0)
    if scale and size % max(scale // 10**_MOST_DECIMALS, 100) == 0:
        return format_compact_decimal(
            exact, format_type="long", locale=locale, fraction_digits=_MOST_DECIMALS
        )
    is_grouped = size >= 10_000  # four digits may be a year
    return format_decimal(
        exact, locale=locale, decimal_quantization=False, group_separator=is_grouped
    )
