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
_TRUNK_PREFIXES = frozenset(f"0{digit}" for digit in range(10))
_BARE_POINT = re.compile(r"(?<![\w.,!?)\"”’%])\.$")
_LONGEST_UNGROUPED = 9  # digits, unless it is round; more make a telephone or account number


def is_digits(token: Token) -> bool:
    return token.text[:1].isdecimal() or _is_vulgar(token.text)


def read_digits(line: Growing, token: Token, language: str) -> Quantity | int:
    """The number that begins with `token`, or the end of the time, date or code that does."""
    if end := _code_end(line, token) or _telephone_end(line, token):
        return end
    if is_after_bare_point(line, token):
        value = _value(f"0.{token.text}", "en")
        return token.end if value is None else amount(token.start - 1, token.end, value)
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


def is_after_bare_point(line: Growing, digits: Token) -> bool:
    """As in ".5%", but not in "No.5" or "and...5"."""
    return _BARE_POINT.search(line.text, max(digits.start - 2, 0), digits.start) is not None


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


def _telephone_end(line: Growing, token: Token) -> int | None:
    """Of groups of digits that begin with a plus or a zero."""
    has_plus = line.text.endswith("+", 0, token.start)
    if not (token.text.isdecimal() and (has_plus or token.text[:2] in _TRUNK_PREFIXES)):
        return None
    end, groups = token.end, 0
    while groups < MAX_DIGITS and (group := line.token(end)).text.isdecimal():
        end, groups = group.end, groups + 1
    is_amount = has_plus and (not groups or line.text.endswith(" 000", 0, end))
    return None if is_amount else end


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
    # No German gives three decimals that are all zero: a recogniser wrote 1,000 the English way.
    for form in _forms("en" if text.endswith(",000") else language):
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
