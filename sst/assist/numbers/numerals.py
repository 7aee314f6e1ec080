"""One numeral of a language written with spaces: digits or words, with fractions and scales."""

import re
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from text_to_num import text2num

from sst.assist.numbers.digits import is_digits, read_digits
from sst.assist.numbers.grammar import GRAMMARS, Grammar
from sst.assist.numbers.quantity import MAX_DIGITS, Quantity, amount
from sst.assist.numbers.units import months, scales
from sst.assist.tokens import LinePrefix, Token

# In other languages only digits are read: we lack the grammar that tells numerals from idioms.
_SPELLED = frozenset({"en", "de"})
_LONGEST_WORD = 80
_HALF = "einhalb"
_GERMAN_ORDINAL = re.compile(r"(.+?)(?:(?<=[gtd])s)?te[mnrs]?")
_GERMAN_DECADE = re.compile(r"(.+[zß]ig)er(?:n|jahren?)?")
_ABBREVIATED = frozenset({"tsd", "mio", "mrd", "bio"})  # their full stop belongs to them
_PLURAL_SCALES = ("millions", "billions", "trillions")  # as in "two millions"
_SCALABLE = ("amount", "fraction")
_LONGEST_HESITATION = 8  # tokens
_FIRST_PAIRED_YEAR = 1300  # below it, "ten thirty" is a time and "two fifty" a price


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


class SpelledNumerals:
    """Numerals in words: cardinals by text2num, and years, decimals and fractions from them."""

    def __init__(self, language: str) -> None:
        self.language, self.grammar = language, GRAMMARS.get(language, Grammar())
        self.scales = {name.lower(): n for name, n in scales(language).items()} | {
            **self.grammar.scales
        }

    def value_of(self, token: Token) -> int | None:
        return _cardinal(token.key, self.language)

    def word(self, line: LinePrefix, at: int) -> Token:
        """The next token, past a hyphen that joins it to the last."""
        token = line.token(at)
        is_joined = token.text == "-" and token.start == at and line.character(at + 1).isalpha()
        return line.token(token.end) if is_joined else token

    def cardinal(self, line: LinePrefix, first: Token) -> Quantity | None:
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
        """Reads "anderthalb" and "zweieinhalb"."""
        value = self.grammar.wholes_and_half.get(token.key)
        if value is None and token.key.endswith(_HALF):
            stem = token.key.removesuffix(_HALF).removesuffix("und")
            whole = _cardinal(stem, self.language) if stem else 0
            value = None if whole is None else whole + Fraction(1, 2)
        return None if value is None else amount(token.start, token.end, value)

    def with_unit_in_word(self, token: Token) -> Quantity | None:
        """Reads "tenfold" and "fünfprozentig". "Einmal" and "einfach" count nothing."""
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

    def with_decimals(self, line: LinePrefix, whole: Quantity) -> Quantity:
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

    def share_after(self, line: LinePrefix, at: int) -> tuple[Fraction, int] | None:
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

    def as_ordinal(self, line: LinePrefix, first: Quantity) -> Quantity | None:
        """Reads "twenty-first", given its "twenty"."""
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

    def as_pair(self, line: LinePrefix, first: Quantity) -> Quantity | None:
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


class Numerals(SpelledNumerals):
    """Joins words or digits with their fractions and scales into one numeral."""

    def read(self, line: LinePrefix, token: Token) -> Quantity | int | None:
        """The numeral that begins with `token`; or the end of what only looks like one."""
        first = self._first(line, token)
        if not isinstance(first, Quantity) or first.unit or first.form not in _SCALABLE:
            return first
        number = self._scaled(line, first)
        if self.language == "de" and first.may_be_year and number.scale > 1000:
            return number.end  # "1918 Millionen Menschen" is as likely a year and a vague amount
        while number.scale >= 100 and (longer := self._with_rest(line, number)):
            number = longer
        return number

    def _first(self, line: LinePrefix, token: Token) -> Quantity | int | None:
        grammar = self.grammar
        if is_digits(token):
            digits = read_digits(line, token, self.language)
            return digits if isinstance(digits, int) else self._with_parts(line, digits)
        if token.key in grammar.articles:
            return self._after_article(line, token)
        if token.key in grammar.halves:
            return self._half(line, token)
        if token.key in grammar.points:  # "point five percent"
            bare = self.with_decimals(line, amount(token.start, token.start, 0))
            return bare if bare.value else None
        if derived := self._derived(line, token):
            return derived
        if token.key in self.scales:
            if line.before(token.start).key in grammar.vague or self.scales[token.key] > 1000:
                rest = self._scaled(line, amount(token.start, token.start, 1))
                return max(rest.end, token.end)
            if self.scales[token.key] == 1000 and self.value_of(token):
                return amount(token.start, token.start, 1)
        whole = self.with_half_in_word(token) or self.cardinal(line, token)
        if whole is None:
            return None
        if pair := self.as_pair(line, whole):
            return (
                pair if pair.value >= _FIRST_PAIRED_YEAR or 1060 <= pair.value < 1100 else pair.end
            )
        return self.as_ordinal(line, whole) or self._with_parts(line, whole)

    def _derived(self, line: LinePrefix, token: Token) -> Quantity | None:
        """A word made from a numeral: twelfth, nineties, tenfold."""
        if ordinal := self.ordinal_of(token):  # "first of all" and "a second" count nothing
            is_wanted = ordinal >= 10 or self._is_date(line, token)
            return amount(token.start, token.end, ordinal, "ordinal") if is_wanted else None
        decade, is_half = self.decade_of(token), token.text == "Hälfte"
        if (decade or is_half) and line.before(token.start).key in self.grammar.definite:
            value = decade or Fraction(1, 2)
            return amount(token.start, token.end, value, "decade" if decade else "fraction")
        return self.with_unit_in_word(token)

    def _is_date(self, line: LinePrefix, day: Token) -> bool:
        if self.language == "de":
            return line.token(day.end).text in months("de")
        if line.before(day.start).text in months(self.language):
            return True
        at = line.after(day.end, self.grammar.of)
        return at is not None and line.token(at).text in months(self.language)

    def _after_article(self, line: LinePrefix, article: Token) -> Quantity | None:
        token, one = self.word(line, article.end), amount(article.start, article.end, 1)
        if token.key in self.grammar.halves:
            half = self._half(line, token)
            return half and replace(half, start=article.start)
        if token.key in self.scales:
            hundreds = self.cardinal(line, token) if self.scales[token.key] == 100 else None
            return replace(hundreds, start=article.start) if hundreds else one
        if parts := self.grammar.denominators.get(token.key):
            # "A third of them" and "by a third", but not "a third option".
            after = line.token(token.end)
            is_share = after.key in self.grammar.of or after.key in self.scales
            is_share |= not after.text.isalpha() and after.text != "-"
            if self.language == "en" and not is_share and line.before(article.start).key != "by":
                return None
            return amount(article.start, token.end, Fraction(1, parts), "fraction")
        return self._with_parts(line, one) if self.language != "en" else None

    def _half(self, line: LinePrefix, token: Token) -> Quantity | None:
        if line.before(token.start).key in self.grammar.determiners:
            return None
        return amount(token.start, token.end, Fraction(1, 2), "fraction")

    def _with_parts(self, line: LinePrefix, whole: Quantity) -> Quantity:
        if whole.value.denominator != 1:
            return whole
        token = self.word(line, whole.end)
        parts = self.grammar.denominators.get(token.key, 0)
        agrees = self.language != "en" or (whole.value > 1) == token.key.endswith("s")
        is_period = line.before(whole.start).key in self.grammar.determiners and parts == 4
        if 0 < whole.value < parts and agrees and not is_period:  # "the last three quarters"
            return amount(whole.start, token.end, whole.value / parts, "fraction")
        if share := self.share_after(line, whole.end):
            return amount(whole.start, share[1], whole.value + share[0])
        return self.with_decimals(line, whole)

    def _scaled(self, line: LinePrefix, number: Quantity) -> Quantity:
        """Applies the rising scales after it, as in "two thousand million"."""
        largest = 1
        while True:
            token = self.word(line, number.end)
            if largest < 1000 and 0 < number.value < 1000:
                token = self._past_hesitation(line, token)
            if number.form == "fraction":  # "three quarters of a million"
                for skipped in (self.grammar.of, self.grammar.articles):
                    token = self.word(line, token.end) if token.key in skipped else token
            scale = self.scales.get(token.key, 0)
            if token.key in _PLURAL_SCALES and number.value < 1000 and largest < 1000:
                is_day = line.before(number.start).text in months(self.language)
                scale = 0 if is_day else self.scales.get(token.key[:-1], scale)
            if scale <= largest:
                return number
            end = token.end + (token.key in _ABBREVIATED and line.character(token.end) == ".")
            scaled = amount(number.start, end, number.value * scale)
            number, largest = replace(scaled, scale=number.scale * scale), scale

    def _past_hesitation(self, line: LinePrefix, first: Token) -> Token:
        """The scale of "three hundred, uh, million" or "300 ... million"; or else `first`."""
        token, has_hesitated = first, False
        for _ in range(_LONGEST_HESITATION):
            is_dots = token.text == "…" or (token.text == "." == line.character(token.end))
            has_hesitated |= is_dots or token.key in self.grammar.fillers
            if not (is_dots or token.key in self.grammar.fillers or token.text in (",", ".")):
                break
            token = line.token(token.end)
        return token if has_hesitated and self.scales.get(token.key, 0) >= 1000 else first

    def _with_rest(self, line: LinePrefix, number: Quantity) -> Quantity | None:
        """Adds the smaller group after its scale, if one follows."""
        if share := self.share_after(line, number.end):  # "a million and a half"
            return amount(number.start, share[1], number.value + share[0] * number.scale)
        link = self.word(line, number.end)
        is_spelled = not line.text[number.start].isdecimal()
        is_comma = link.text == "," and self.language == "en"
        is_linked = is_spelled and (link.key in self.grammar.joiners or is_comma)
        token = line.token(link.end) if is_linked else link
        if token.key in self.scales or number.end - number.start > 10 * MAX_DIGITS:
            return None
        if is_digits(token):
            group = None if is_linked else read_digits(line, token, self.language)
        else:
            group = self.cardinal(line, token)
        if not isinstance(group, Quantity):
            return None
        rest = self._scaled(line, group)
        if not 0 < rest.value < number.scale or (is_comma and rest.scale * 1000 < number.scale):
            return None
        # "Five million two years ago" and "a thousand, three of them" hold two numbers each.
        is_loose = is_comma or (number.scale > 1000 and not is_linked)
        if rest.scale == 1 and (
            not is_spelled or is_digits(token) or (is_loose and rest.value < 100)
        ):
            return None
        return replace(amount(number.start, rest.end, number.value + rest.value), scale=rest.scale)
