"""How terms are written in a cell: synonyms in a list, abbreviations and remarks in brackets."""

import re
import unicodedata

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\ufeff\ud800-\udfff]")
_BRACKETED = r"[(（\[]([^()（）\[\]]*)[)）\]]"
# A comma or a bare slash belongs to too many terms: "Food, Drug and Cosmetic Act", "km/h".
_SEPARATOR = r"[;；|]|\s[/／]\s|[\n\r](?![\n\r]?[(（\[])"
_ENTITY = r"&(?:amp|nbsp|[lg]t|quot|apos|#\d+);"  # left by copying from a web page
_BRACKETS_OR_SEPARATOR = re.compile(rf"{_BRACKETED}|{_ENTITY}|(?P<separator>{_SEPARATOR})")
_BRACKETS = re.compile(_BRACKETED)
_NO_TERM = re.compile(r"[-–—?？.:/… ]*|#N/A|#NV|#[A-Z/0]+[!?]")
_HAN = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
# "truck (US)" says where the word is used.
_REGIONS = frozenset({"AE", "AmE", "AT", "BE", "BrE", "CH", "DE", "GB", "UK", "US"})


def tidy(text: str) -> str:
    """The text trimmed, on one line, with its accents composed and no invisible characters."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def split_synonyms(cell: str) -> list[str]:
    """The terms in a cell. A dash, a question mark or a formula's error is none."""
    pieces, start = [], 0
    for match in _BRACKETS_OR_SEPARATOR.finditer(cell):
        if match["separator"]:
            pieces.append(cell[start : match.start()])
            start = match.end()
    pieces.append(cell[start:])
    return [term for term in map(tidy, pieces) if not _NO_TERM.fullmatch(term)]


def plain(term: str) -> str:
    """The term as it stands in a sentence: "Bank" for "Bank (f.)"."""
    return tidy(_BRACKETS.sub(lambda match: "" if _is_aside(match) else match[0], term)) or term


def spoken_forms(term: str) -> list[str]:
    """What a speaker may say for it: both halves of "Full name (ABBR)" or "ABBR (Full name)"."""
    if not _BRACKETS.search(term):
        return [term]
    name = plain(term)
    asides = (match[1] for match in _BRACKETS.finditer(term) if _is_aside(match))
    others = (tidy(other) for aside in asides for other in re.split("[,;，；]", aside))
    return [name, *(other for other in others if _names_the_same(name, other))]


def _is_aside(brackets: re.Match[str]) -> bool:
    """Brackets inside a word are a part of it: "401(k)", "(re)insurance"."""
    before = brackets.string[: brackets.start()][-1:]
    after = brackets.string[brackets.end() :][:1]
    stands_apart = not before.isalnum() and not after.isalnum()
    return stands_apart or bool(_HAN.match(before)) or _looks_abbreviated(brackets[1])


def _names_the_same(name: str, aside: str) -> bool:
    if _looks_abbreviated(aside):
        return aside not in _REGIONS or _is_drawn_from(aside, name)
    if _HAN.match(aside):
        return len(aside) > 1 and (_looks_abbreviated(name) or _is_drawn_from(aside, name))
    return _looks_abbreviated(name) and _is_drawn_from(name, aside)


def _looks_abbreviated(text: str) -> bool:
    capitals = sum(map(str.isupper, text))
    return capitals > 1 and 2 * capitals >= sum(map(str.isalpha, text))


def _is_drawn_from(short: str, name: str) -> bool:
    """Whether both start alike, and `name` has the letters of `short` in their order."""
    short, name = short.casefold(), name.casefold()
    letters = iter(name)
    return short[0] == name[:1] and all(each in letters for each in short if each.isalpha())
