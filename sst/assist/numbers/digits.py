"""Numbers written in digits, by the separators of their language."""

import re
import unicodedata
from fractions import Fraction
from functools import cache

from babel.numbers import get_decimal_symbol

from sst.assist.growing import Growing, Token
from sst.assist.numbers.cldr import locale_of
from sst.assist.numbers.quantity import MAX_DIGITS, Quantity, amount

_FRACTION = re.compile(r"(\d{1,2})/(\d{1,3})")
_DENOMINATORS = frozenset({*range(2, 11), 16, 32, 100})  # 9/11 and 24/7 are no fractions
_GROUP = re.compile(r"\d{3}(?:[.,]\d+)?")
_TELEPHONE = re.compile(r"\d{3}-\d\d(?!00)\d\d")
_LONGEST_UNGROUPED = 9  # digits, unless it is round; more make a telephone or account number


def is_digits(token: Token) -> bool:
    return token.text[:1].isdecimal() or _is_vulgar(token.text)


def read_digits(line: Growing, token: Token, language: str) -> Quantity | int:
    """The number that begins with `token`, or the end of the time, date or code that does."""
    if end := _code_end(line, token):
        return end
    if share := _fraction(token.text):
        return amount(token.start, token.end, share, "fraction")
    end = _groups_end(line, token, language)
    value = _value(line.text[token.start : end], language)
    if value is None:
        return end
    following = line.token(end)
    if value.denominator == 1 and (share := _fraction(following.text)):
        value, end = value + share, following.end
    return amount(token.start, end, value)


def _is_vulgar(text: str) -> bool:
    return len(text) == 1 and unicodedata.decomposition(text).startswith("<fraction>")


def _fraction(text: str) -> Fraction | None:
    plain = unicodedata.normalize("NFKC", text).replace("⁄", "/")
    if found := _FRACTION.fullmatch(plain):
        over, under = map(int, found.groups())
        if 0 < over < under and under in _DENOMINATORS:
            return Fraction(over, under)
    return None


def _code_end(line: Growing, token: Token) -> int | None:
    """Of digits chained by hyphens, as in 2024-03-05. Two links are a range or a score."""
    links, end = 1, token.end
    while links < MAX_DIGITS and line.character(end) == "-" and line.character(end + 1).isdecimal():
        links, end = links + 1, line.token(end + 1).end
    return end if links > 2 or _TELEPHONE.fullmatch(line.text, token.start, end) else None


def _groups_end(line: Growing, token: Token, language: str) -> int:
    """Of digits grouped by spaces. English has no such grouping, so there it takes a zero."""
    end = token.end
    while len(token.text) <= 3 and end - token.start <= MAX_DIGITS and line.character(end) == " ":
        group = line.token(end)
        if not _GROUP.fullmatch(group.text):
            break
        if language == "en" and end == token.end and group.text[0] != "0":
            break
        end = group.end
    return end


def _value(text: str, language: str) -> Fraction | None:
    text = unicodedata.normalize("NFKC", text)
    if len(text) > MAX_DIGITS:
        return None
    for form in _forms(language):
        if found := form.fullmatch(text):
            whole, decimals = re.sub(r"\D", "", found[1]), found[2] or ""
            is_code = len(whole.rstrip("0")) > _LONGEST_UNGROUPED and whole == text
            if is_code or (len(whole) > 1 and int(whole[0]) == 0):
                return None
            return Fraction(int(whole + decimals), 10 ** len(decimals))
    return None


@cache
def _forms(language: str) -> list[re.Pattern[str]]:
    """The language's own separators first. Recognisers also write English ones, in any language."""

    def form(group: str, point: str) -> re.Pattern[str]:
        whole = rf"[1-9]\d{{0,2}}(?:(?:[{group} '’]\d{{3}})+|(?:,\d\d)+,\d{{3}})|\d+"
        return re.compile(rf"({whole})(?:[{point}](\d+))?")

    has_comma = get_decimal_symbol(locale_of(language)) == ","
    return [form(".", ",")] * has_comma + [form(",", ".")]
