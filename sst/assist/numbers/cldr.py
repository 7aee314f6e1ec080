"""What Unicode's locale data says of a language's numbers."""

import re
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.numbers import format_compact_decimal

_SAMPLES = (1, 2, 5)  # between them they call for most plural forms
_AFTER_NUMBER = re.compile(r"[125]\s*(\D+)")


@cache
def locale_of(language: str) -> Locale:
    try:
        return Locale.parse(language)
    except UnknownLocaleError:
        return Locale("en")


def name_in(sample: str) -> str | None:
    """The words of "2 Millionen", or None if they do not simply follow the number."""
    found = _AFTER_NUMBER.fullmatch(sample)
    return found[1] if found else None


@cache
def scales(language: str) -> dict[str, int]:
    """The words for thousand, million and so on, in each of their forms."""
    locale = locale_of(language)
    return {
        name: 10**power
        for power in range(3, 13)
        for count in _SAMPLES
        if (
            name := name_in(
                format_compact_decimal(count * 10**power, format_type="long", locale=locale)
            )
        )
    }


@cache
def months(language: str) -> frozenset[str]:
    return frozenset(locale_of(language).months["format"]["wide"].values())
