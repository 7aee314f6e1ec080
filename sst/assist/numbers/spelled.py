"""Numerals in words: cardinals by text2num, and the years, decimals and fractions around them."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from text_to_num import text2num

from sst.assist.growing import Growing, Token
from sst.assist.numbers.cldr import scales
from sst.assist.numbers.grammar import GRAMMARS, Grammar
from sst.assist.numbers.quantity import MAX_DIGITS, Quantity, amount

# In other languages only digits are read: we lack the grammar that tells numerals from idioms.
_SPELLED = frozenset({"en", "de"})
_LONGEST_WORD = 80
_HALF = "einhalb"
_GERMAN_ORDINAL = re.compile(r"(.+?)(?:(?<=[gtd])s)?te[mnrs]?")
_GERMAN_DECADE = re.compile(r"(.+[zß]ig)er(?:n|jahren?)?")


@lru_cache(maxsize=4096)
def _cardinal(phrase: str, language: str) -> int | None:
    # text2num also takes plurals and a bare "o", but "hundreds" is no number.
    is_plural = language == "en" and phrase.endswith("s")
    if language not in _SPELLED or is_plural or not 1 < len(phrase) <= _LONGEST_WORD:
        return None
    try:
        return int(text2num(phrase, language))
    except ValueError:
        return None


class Spelled:
    def __init__(self, language: str) -> None:
        self.language, self.grammar = language, GRAMMARS.get(language, Grammar())
        self.scales = {name.lower(): n for name, n in scales(language).items()} | {
            **self.grammar.scales
        }

    def value_of(self, token: Token) -> int | None:
        return _cardinal(token.key, self.language)

    def word(self, line: Growing, at: int) -> Token:
        """The next token, past a hyphen that joins it to the last."""
        token = line.token(at)
        is_joined = token.text == "-" and token.start == at and line.character(at + 1).isalpha()
        return line.token(token.end) if is_joined else token

    def cardinal(self, line: Growing, first: Token) -> Quantity | None:
        """The longest run of words that is one number, up to the first thousand or million."""
        phrase, value, end = first.key, self.value_of(first), first.end
        if value is None:
            return None
        found = before_joiner = amount(first.start, end, value)
        while value:
            token, joiner = self.word(line, end), ""
            if token.key in self.grammar.joiners and (value % 100 == 0 or self.language != "en"):
                token, joiner, before_joiner = self.word(line, token.end), f" {token.key}", found
            if self.scales.get(token.key, 0) >= 1000 or not self.value_of(token):
                break
            longer = _cardinal(f"{phrase}{joiner} {token.key}", self.language)
            if longer is None:  # as in "two hundred and three hundred", which is two numbers
                return before_joiner if token.key in self.scales and value > 100 else found
            phrase, value, end = f"{phrase}{joiner} {token.key}", longer, token.end
            found = amount(first.start, end, value)
            if value % 100 == 0:
                before_joiner = found
        return found

    def with_half_in_word(self, token: Token) -> Quantity | None:
        """anderthalb, zweieinhalb"""
        value = self.grammar.wholes_and_half.get(token.key)
        if value is None and token.key.endswith(_HALF):
            stem = token.key.removesuffix(_HALF).removesuffix("und")
            whole = _cardinal(stem, self.language) if stem else 0
            value = None if whole is None else whole + Fraction(1, 2)
        return None if value is None else amount(token.start, token.end, value)

    def with_unit_in_word(self, token: Token) -> Quantity | None:
        """tenfold, fünfprozentig. "Einmal" and "einfach" count nothing."""
        for suffix, unit in self.grammar.suffixes.items():
            if token.key.endswith(suffix):
                value = _cardinal(token.key.removesuffix(suffix), self.language)
                if value and value > 1:
                    return amount(token.start, token.end, value).with_unit(unit, token.end)
        return None

    def ordinal_of(self, token: Token) -> int | None:
        if self.language == "de" and (found := _GERMAN_ORDINAL.fullmatch(token.key)):
            return self.grammar.ordinals.get(token.key) or _cardinal(found[1], "de")
        return self.grammar.ordinals.get(token.key)

    def decade_of(self, token: Token) -> int | None:
        if self.language == "de" and (found := _GERMAN_DECADE.fullmatch(token.key)):
            return _cardinal(found[1], "de")
        return self.grammar.decades.get(token.key)

    def with_decimals(self, line: Growing, whole: Quantity) -> Quantity:
        at, digits = line.after(whole.end, self.grammar.points), ""
        while at is not None and len(digits) < MAX_DIGITS:
            token = line.token(at)
            if token.key in self.grammar.zeros:
                digits, at = digits + "0", token.end
            elif token.text.isdecimal() and not digits:
                digits, at = token.text[:MAX_DIGITS], token.end
            elif token.key not in self.scales and (value := self.value_of(token)) is not None:
                more = self.cardinal(line, token) if value >= 20 else None
                digits, at = digits + str(more.value if more else value), (more or token).end
            else:
                break
        if at is None or not digits:
            return whole
        return amount(whole.start, at, whole.value + Fraction(int(digits), 10 ** len(digits)))

    def share_after(self, line: Growing, at: int) -> tuple[Fraction, int] | None:
        """The "and a half" of "two and a half", and its end."""
        if (token := self.word(line, at)).key == _HALF:
            return Fraction(1, 2), token.end
        if token.key not in self.grammar.joiners:
            return None
        over = self.word(line, token.end)
        count = 1 if over.key in self.grammar.articles else self.value_of(over)
        if not count:
            return None
        under = self.word(line, over.end)
        parts = 2 if under.key in self.grammar.halves else self.grammar.denominators.get(under.key)
        return (Fraction(count, parts), under.end) if parts and count < parts else None

    def as_ordinal(self, line: Growing, first: Quantity) -> Quantity | None:
        """twenty-first"""
        token = self.word(line, first.end)
        last = self.grammar.ordinals.get(token.key)
        if (
            self.language != "en"
            or last is None
            or last > 9
            or first.value < 20
            or first.value % 10
        ):
            return None
        is_duration = token.key == "second" and line.text[token.start - 1] != "-"
        return (
            None if is_duration else amount(first.start, token.end, first.value + last, "ordinal")
        )

    def as_pair(self, line: Growing, first: Quantity) -> Quantity | None:
        """Hundreds and the rest with no word between: "nineteen eighty-four", "ten oh five"."""
        if self.language != "en" or not 1 <= first.value <= 20:
            return None
        token = self.word(line, first.end)
        if decade := self.grammar.decades.get(token.key):
            return amount(first.start, token.end, first.value * 100 + decade, "decade")
        has_zero = token.key in self.grammar.zeros
        token = self.word(line, token.end) if has_zero else token
        rest = None if token.key in self.scales else self.cardinal(line, token)
        if rest is None or rest.value >= 100 or has_zero != (rest.value < 10):
            return None
        return replace(amount(first.start, rest.end, first.value * 100 + rest.value), form="year")
