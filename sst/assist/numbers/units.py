"""Scales, units and currencies: how a language says and writes them, mostly from Unicode's CLDR."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.numbers import format_compact_decimal, get_currency_name
from babel.units import format_unit

from sst.assist.tokens import HAN_LANGUAGES, LinePrefix, Phrases, words

_SAMPLES = (1, 2, 5)  # between them they call for most plural forms
_AFTER_NUMBER = re.compile(r"[125]\s*(\D+)")
DURATIONS = frozenset({"year", "month", "week", "day", "hour", "minute", "second"})
_ALSO_WORDS = frozenset({"a", "A", "us", "Us", "rub", "Rub"})
SHARES = frozenset({"percent", "permille"})
_PER = words("/ per pro je par por 每")
_SHORT_UNITS = {"s": "second", "h": "hour", "min": "minute", "l": "liter", "g": "gram", "t": "ton"}
_NO_RATE = words("ago earlier later before after time")  # "5 dollars a year ago"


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


@dataclass(frozen=True)
class Units:
    before: Phrases[str]
    after: Phrases[str]

    def currency_at(self, line: LinePrefix, at: int) -> tuple[str, int] | None:
        """The currency before a numeral, and its end. "Give us $2" does not say US$."""
        found, first = self.before.read(line, at), line.token(at)
        if found and first.text in _ALSO_WORDS and line.character(first.end) != "$":
            return None
        return found

    def unit_at(self, line: LinePrefix, at: int) -> tuple[str, int] | None:
        """The unit after a numeral, and its end. Mixed case must fit: mW is not MW."""
        if found := self.after.read(line, at):
            said, symbol = line.text[at : found[1]].strip(), _table()[found[0]].get("symbol", "")
            is_mixed = said not in (symbol, symbol.lower(), symbol.upper())
            if is_mixed and said.lower() == symbol.lower() and symbol[0].isupper():
                return None
        return found

    def rate_at(self, line: LinePrefix, at: int) -> tuple[str, int] | None:
        """The second unit of a rate, and its end: "per second", "/s", "an hour"."""
        link = line.token(at)
        if link.key not in _PER and link.text not in ("a", "an"):
            return None
        if link.text == "/" and (short := line.token(link.end)).text in _SHORT_UNITS:
            return _SHORT_UNITS[short.text], short.end
        found = self.unit_at(line, link.end)
        if found is None or link.key in _PER:
            return found
        is_period = found[0] in DURATIONS and line.token(found[1]).key not in _NO_RATE
        return found if is_period else None


@cache
def _table() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files(__package__).joinpath("units.toml").read_text("utf-8"))


@cache
def units_of(language: str) -> Units:
    after = {name: unit for unit in _table() for name in _standard_names(unit, language)}
    after |= {name: unit for unit in _table() for name in _listed(unit, language)}
    written = {
        name: unit for unit in _table() for name in _listed(unit, "symbol", "sign", "any")
    } | {unit: unit for unit in _table() if unit.isupper()}
    before = {name: unit for name, unit in written.items() if is_money(unit)}
    return Units(Phrases(before), Phrases(written | after))


def is_money(unit: str | None) -> bool:
    return unit is not None and (unit.isupper() or unit == "yuan" or "sign" in _table()[unit])


def with_unit(number: str, value: Decimal, unit: str, language: str) -> str:
    """Adds the unit to `number`, which is `value` as `language` writes it."""
    row, locale = _table()[unit], locale_of(language)
    space = "" if language in HAN_LANGUAGES else " "
    if "sign" in row and space:
        is_first = locale.currency_formats["standard"].pattern.startswith("¤")
        return f"{row['sign']}{number}" if is_first else f"{number} {row['sign']}"
    if unit.isupper():
        return f"{number} {unit}" if space else number + get_currency_name(unit, locale=locale)
    if "symbol" in row:
        name: str = row["symbol"]
    elif "own" in row:
        forms = _listed(unit, language) or _listed(unit, "sign") or _listed(unit, "en")
        has_singular = len(forms) > 1 and forms[0][:-1] == forms[1]
        name = forms[1 if has_singular and abs(value) == 1 else 0]
    else:
        sample = 1 if abs(value) == 1 else 5
        return format_unit(sample, unit, locale=locale).replace(str(sample), number)
    is_glued = name == "×" or (name[0] == "%" and "0%" in locale.percent_formats[None].pattern)
    return number + ("" if is_glued else space) + name


def per_name(unit: str, language: str) -> str:
    """How `language` writes the unit after the slash of a rate."""
    short = (name for name, each in _SHORT_UNITS.items() if each == unit)
    return next(short, None) or with_unit("", Decimal(1), unit, language).strip()


def _listed(unit: str, *columns: str) -> list[str]:
    row = _table()[unit]
    return [name for column in columns if column in row for name in row[column].split("|")]


def _standard_names(unit: str, language: str) -> Iterator[str]:
    locale = locale_of(language)
    for count in (1, 2, 5):
        if unit.isupper():
            yield get_currency_name(unit, count, locale)
        elif "own" not in _table()[unit] and (
            name := name_in(format_unit(count, unit, locale=locale))
        ):
            yield name
