"""One numeral of a language written with spaces: digits or words, with fractions and scales."""

from dataclasses import replace
from fractions import Fraction

from sst.assist.growing import Growing, Token
from sst.assist.numbers.cldr import months
from sst.assist.numbers.digits import is_digits, read_digits
from sst.assist.numbers.quantity import MAX_DIGITS, Quantity, amount
from sst.assist.numbers.spelled import Spelled

_ABBREVIATED = frozenset({"tsd", "mio", "mrd", "bio"})  # their full stop belongs to them
_PLURAL_SCALES = ("millions", "billions", "trillions")  # as in "two millions"
_SCALABLE = ("amount", "fraction")
_LONGEST_HESITATION = 8  # tokens
_FIRST_PAIRED_YEAR = 1300  # below it, "ten thirty" is a time and "two fifty" a price


class Numerals(Spelled):
    def read(self, line: Growing, token: Token) -> Quantity | int | None:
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

    def _first(self, line: Growing, token: Token) -> Quantity | int | None:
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

    def _derived(self, line: Growing, token: Token) -> Quantity | None:
        """A word made from a numeral: twelfth, nineties, tenfold."""
        if ordinal := self.ordinal_of(token):  # "first of all" and "a second" count nothing
            is_wanted = ordinal >= 10 or self._is_date(line, token)
            return amount(token.start, token.end, ordinal, "ordinal") if is_wanted else None
        decade, is_half = self.decade_of(token), token.text == "Hälfte"
        if (decade or is_half) and line.before(token.start).key in self.grammar.definite:
            value = decade or Fraction(1, 2)
            return amount(token.start, token.end, value, "decade" if decade else "fraction")
        return self.with_unit_in_word(token)

    def _is_date(self, line: Growing, day: Token) -> bool:
        if self.language == "de":
            return line.token(day.end).text in months("de")
        if line.before(day.start).text in months(self.language):
            return True
        at = line.after(day.end, self.grammar.of)
        return at is not None and line.token(at).text in months(self.language)

    def _after_article(self, line: Growing, article: Token) -> Quantity | None:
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

    def _half(self, line: Growing, token: Token) -> Quantity | None:
        if line.before(token.start).key in self.grammar.determiners:
            return None
        return amount(token.start, token.end, Fraction(1, 2), "fraction")

    def _with_parts(self, line: Growing, whole: Quantity) -> Quantity:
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

    def _scaled(self, line: Growing, number: Quantity) -> Quantity:
        """With the rising scales after it, as in "two thousand million"."""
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

    def _past_hesitation(self, line: Growing, first: Token) -> Token:
        """The scale of "three hundred, uh, million" or "300 ... million"; or else `first`."""
        token, has_hesitated = first, False
        for _ in range(_LONGEST_HESITATION):
            is_dots = token.text == "…" or (token.text == "." == line.character(token.end))
            has_hesitated |= is_dots or token.key in self.grammar.fillers
            if not (is_dots or token.key in self.grammar.fillers or token.text in (",", ".")):
                break
            token = line.token(token.end)
        return token if has_hesitated and self.scales.get(token.key, 0) >= 1000 else first

    def _with_rest(self, line: Growing, number: Quantity) -> Quantity | None:
        """With the smaller group after its scale, if one follows."""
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
