"""Numbers written in digits, with their signs and the separators of their language."""

import re
import unicodedata
from fractions import Fraction
from functools import cache

from babel.numbers import get_decimal_symbol

from sst.assist.numbers.quantity import MAX_DIGITS, Quantity, amount
from sst.assist.numbers.units import locale_of
from sst.assist.tokens import LinePrefix, Token, is_han

_FRACTION = re.compile(r"(\d{1,2})/(\d{1,3})")
_DENOMINATORS = frozenset({*range(2, 11), 16, 32, 100})  # 9/11 and 24/7 are no fractions
_GROUP = re.compile(r"\d{3}(?:[.,]\d+)?")
_TELEPHONE = re.compile(r"\d{3}-\d\d(?!00)\d\d")
_TRUNK_PREFIXES = frozenset(f"0{digit}" for digit in range(10))
_BARE_POINT = re.compile(r"(?<![\w.,!?)\"”’%])\.$")
_LONGEST_UNGROUPED = 9  # digits, unless it is round; more make a telephone or account number
_SIGNS = {"-": "-", "−": "-", "–": "-", "－": "-", "+": "+", "±": "±"}


def is_digits(token: Token) -> bool:
    return token.text[:1].isdecimal() or _is_vulgar(token.text)


def read_digits(line: LinePrefix, token: Token, language: str) -> Quantity | int:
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


def is_after_bare_point(line: LinePrefix, digits: Token) -> bool:
    """Whether a decimal point with no zero precedes them: ".5%", but not "No.5"."""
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


def _code_end(line: LinePrefix, token: Token) -> int | None:
    """Where digits chained by hyphens end: 2024-03-05. Only two are a range or a score."""
    links, end = 1, token.end
    while links < MAX_DIGITS and line.character(end) == "-" and line.character(end + 1).isdecimal():
        links, end = links + 1, line.token(end + 1).end
    return end if links > 2 or _TELEPHONE.fullmatch(line.text, token.start, end) else None


def _telephone_end(line: LinePrefix, token: Token) -> int | None:
    """Where groups of digits that begin with a plus or a zero end."""
    has_plus = line.text.endswith("+", 0, token.start)
    if not (token.text.isdecimal() and (has_plus or token.text[:2] in _TRUNK_PREFIXES)):
        return None
    end, groups = token.end, 0
    while groups < MAX_DIGITS and (group := line.token(end)).text.isdecimal():
        end, groups = group.end, groups + 1
    is_amount = has_plus and (not groups or line.text.endswith(" 000", 0, end))
    return None if is_amount else end


def _groups_end(line: LinePrefix, token: Token, language: str) -> int:
    """Where digits grouped by spaces end. In English, the second group must begin with 0."""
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


def written_sign(line: LinePrefix, token: Token) -> str:
    """A sign touches its number and nothing before it. Otherwise it is a hyphen or a dash."""
    before = line.text[token.start - 1 : token.start] if token.start else ""
    is_joined = (before.isalnum() and not is_han(before)) or before in ("%", "-")
    if token.text not in _SIGNS or is_joined:
        return ""
    after = line.character(token.end)
    return _SIGNS[token.text] if after.isdecimal() or after in ("$", "€", "£", "¥", ".") else ""


def is_in_code(line: LinePrefix, digits: Token) -> bool:
    """Whether the digits belong to a code: G7 and COVID-19, but not mid-2020."""
    before = line.before(digits.start)
    if before.end != digits.start or is_after_bare_point(line, digits):
        return False
    if before.text in ("-", "_", "/"):
        joiner, before = before, line.before(before.start)
        return (
            before.end == joiner.start
            and before.text.isalpha()
            and (before.text[-1].isupper() or joiner.text != "-")
        )
    return (before.text == "." and line.before(before.start).end == before.start > 0) or (
        before.text.isalpha() and before.text.isascii()
    )
