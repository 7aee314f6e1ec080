"""A quantity as the target language writes it. Only the grouping changes, never the value."""

from fractions import Fraction

from babel.numbers import format_compact_decimal, format_decimal

from sst.assist.numbers.cldr import locale_of, scales
from sst.assist.numbers.quantity import Quantity, decimal, terminates
from sst.assist.numbers.units import is_money, with_unit

_MOST_DECIMALS = 4  # before a scale word; with more, plain digits are easier to read
_CENTS = frozenset({2, 4, 5, 10, 20, 25, 50, 100})  # denominators of a price such as 3.50
_DECADES = {"en": "{}s", "de": "{}er", "fr": "années {}", "zh": "{}年代", "ja": "{}年代"}
_YEARS = {"zh": "{}年", "ja": "{}年"}
_ORDINALS = {"de": "{}.", "fr": "{}e", "zh": "第{}", "ja": "第{}"}
_ENGLISH_ENDINGS = {"one": "st", "two": "nd", "few": "rd", "other": "th"}


def write(quantity: Quantity, language: str) -> str:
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
