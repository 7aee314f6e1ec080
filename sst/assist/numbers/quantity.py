"""A number with its unit, as the readers of all languages find it, and how a language writes it."""

from dataclasses import dataclass, replace
from decimal import Context, Decimal
from fractions import Fraction
from typing import Literal

from babel.numbers import format_compact_decimal, format_decimal

from sst.assist.numbers.units import is_money, locale_of, scales, with_unit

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


def as_range(low: Quantity, high: Quantity, may_fall: bool = False) -> NumberSpan:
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
    return NumberSpan(high.end, (low, replace(high, unit=high.unit or low.unit)))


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
