"""Text as the words by which terms are compared."""

import unicodedata
from typing import NamedTuple

import regex

# Scripts in which no space tells where a term ends. Korean joins its particles to the word.
_BY_CHARACTER = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}"
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{_BY_CHARACTER}]]"
_LETTER_OR_DIGIT = rf"[{_LETTER}\p{{N}}]"
_POSSESSIVE = rf"(?<=[\w.])['’][sS](?!{_LETTER})"
# Whatever this skips counts as a space: hyphens, apostrophes, quotation marks and the like.
_WORD = regex.compile(
    rf"{_POSSESSIVE}(*SKIP)(*FAIL)"
    rf"|{_LETTER}(?:\.{_LETTER})+(?!{_LETTER})\.?"
    rf"|{_LETTER}+(?:(?<=n)['’]t\b)?"
    r"|\p{N}+(?:[.,]\p{N}+)*"
    r"|[^\s\p{Cf}\p{Quotation_Mark}\-‐‑–－·・《》®™]\p{M}*",
    regex.V1,
)
_AMID_A_WORD = regex.compile(rf"(?<={_LETTER_OR_DIGIT}){_LETTER_OR_DIGIT}", regex.V1)
_SPELT_END = regex.compile(rf"(?r){_LETTER_OR_DIGIT}[{_LETTER_OR_DIGIT}\-.,'’]*", regex.V1)
_ACCENT = regex.compile("[\u0300-\u036f]")
_PAUSES = frozenset(",.;:!?、。()")
POSSESSIVE = regex.compile(_POSSESSIVE, regex.V1)
IS_SPELT = regex.compile(rf"{_LETTER}+", regex.V1).fullmatch


class Word(NamedTuple):
    """Letters, a number, one Chinese character, or one sign."""

    text: str
    start: int
    end: int


def words_of(text: str, start: int = 0) -> list[Word]:
    return [Word(_regular(found[0]), *found.span()) for found in _WORD.finditer(text, start)]


def wordings(term: str) -> list[list[str]]:
    """The term's words; also without its commas, and two words as one: "healthcare"."""
    words = [_regular(word) for word in _WORD.findall(term)]
    while words and words[-1] in _PAUSES:
        words.pop()
    found = [words] if words else []
    if not _PAUSES.isdisjoint(words[1:]):
        found.append([word for word in words if word not in _PAUSES])
    if len(words) == 2 and IS_SPELT(joined := "".join(words)):
        found.append([joined])
    return found


def folded(word: str) -> str:
    """Without case or accents."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize(
        "NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold()))
    )


def is_amid_a_word(text: str, place: int) -> bool:
    return _AMID_A_WORD.match(text, place) is not None


def without_spelt_end(text: str) -> str:
    """Without a last word in letters, which amid Chinese may still go on."""
    found = _SPELT_END.match(text)
    return text[: found.start()] if found else text


def _regular(word: str) -> str:
    """At the usual width, and "U.S." as "US"."""
    word = unicodedata.normalize("NFKC", word)
    return word.replace(".", "") if word[0].isalpha() else word
