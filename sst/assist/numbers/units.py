"""Units and currencies: how a language says them, and how it writes them beside a number."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import Any

from babel.numbers import get_currency_name
from babel.units import format_unit

from sst.assist.growing import Growing, Phrases
from sst.assist.numbers.cldr import locale_of, name_in
from sst.languages import is_spaced

DURATIONS = frozenset({"year", "month", "week", "day", "hour", "minute", "second"})
_ALSO_WORDS = frozenset({"a", "A", "us", "Us", "rub", "Rub"})
SHARES = frozenset({"percent", "permille"})


@dataclass(frozen=True)
class Units:
    before: Phrases[str]
    after: Phrases[str]

    def currency_at(self, line: Growing, at: int) -> tuple[str, int] | None:
        """Before a numeral. Neither "a $2 deal" nor "give us $2" says whose dollars."""
        found, first = self.before.read(line, at), line.token(at)
        if found and first.text in _ALSO_WORDS and line.character(first.end) != "$":
            return None
        return found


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
    """`number` is `value` as `language` writes it."""
    row, locale = _table()[unit], locale_of(language)
    space = " " if is_spaced(language) else ""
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
