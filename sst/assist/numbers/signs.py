"""What stands just before a numeral: a sign, or the letters of a code."""

from sst.assist.growing import Growing, Token
from sst.assist.numbers.digits import is_after_bare_point
from sst.assist.numbers.spelled import Spelled
from sst.assist.segmenter import is_han

_SIGNS = {"-": "-", "−": "-", "–": "-", "－": "-", "+": "+", "±": "±"}


def written_sign(line: Growing, token: Token) -> str:
    """A sign touches its number and nothing before it. Otherwise it is a hyphen or a dash."""
    before = line.text[token.start - 1 : token.start] if token.start else ""
    is_joined = (before.isalnum() and not is_han(before)) or before in ("%", "-")
    if token.text not in _SIGNS or is_joined:
        return ""
    after = line.character(token.end)
    return _SIGNS[token.text] if after.isdecimal() or after in ("$", "€", "£", "¥", ".") else ""


def read_sign(line: Growing, token: Token, spelled: Spelled) -> tuple[str, int]:
    """The sign that begins with `token`, or none; and where the numeral may begin."""
    if sign := written_sign(line, token):
        return sign, token.end
    if token.key == "plus":
        end = line.after(token.end, spelled.grammar.minus)
        if end := end or line.after(token.end, {"or", "oder", "/"}, spelled.grammar.minus):
            return "±", end
    if token.key in spelled.grammar.minus:
        before = line.before(token.start)
        is_subtraction = before.text[:1].isdecimal() or spelled.value_of(before) is not None
        is_noun = before.key in spelled.grammar.articles and spelled.language == "de"
        if not (is_noun or (is_subtraction and not _is_year(before))):
            return "-", token.end
    return "", token.start


def is_in_code(line: Growing, digits: Token) -> bool:
    """As in G7 and COVID-19, but not in mid-2020."""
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


def _is_year(token: Token) -> bool:
    return len(token.text) == 4 and token.text.startswith(("19", "20"))
