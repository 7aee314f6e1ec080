"""Quantities in languages written with spaces: a numeral with its sign and unit, in context."""

from dataclasses import replace

from sst.assist.numbers.digits import is_in_code, written_sign
from sst.assist.numbers.numerals import Numerals
from sst.assist.numbers.quantity import (
    NumberSpan,
    Quantity,
    alone,
    amount,
    as_range,
    as_years,
    with_rate,
)
from sst.assist.numbers.units import DURATIONS, is_money, months, units_of
from sst.assist.tokens import LinePrefix, Phrases, Token, words
from sst.assist.wordforms import IRREGULAR_PLURALS, lemmas

_DASHES = words("- – ~")
_ENDINGS = {"s": "decade", "er": "decade", "ern": "decade"} | dict.fromkeys(
    ("st", "nd", "rd", "th", "e", "ème", "º", "ª"), "ordinal"
)
_MONEY_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_HAVE_CENTS = words("dollar pound EUR USD CHF")
_VAGUE_AFTER_ONE = words("day second minute")  # "one day we will"
_MEASURING = words("for in within after takes took")


class SpacedNumbers:
    def __init__(self, language: str) -> None:
        self._numerals, self._units = Numerals(language), units_of(language)
        self._language, self._grammar = language, self._numerals.grammar
        self._idioms = Phrases(dict.fromkeys(self._grammar.idioms, True))

    def read(self, line: LinePrefix, token: Token) -> NumberSpan:
        low = self._quantity(line, token)
        if not isinstance(low, Quantity):
            return NumberSpan(low or token.end)
        if end := self._row_end(line, low) or self._idiom_end(line, low):
            return NumberSpan(end)
        link, before = line.token(low.end), line.before(low.start).key
        is_between = link.key in self._grammar.joiners and before in self._grammar.between
        is_dash = link.text in _DASHES and (link.text != "-" or link.start == low.end)
        is_change = link.key in self._grammar.towards and before in self._grammar.origins
        is_linked = is_between or is_dash or is_change or link.key in self._grammar.through
        if low.form == "amount" and is_linked and before != "by":
            high = self._quantity(line, line.token(link.end))
            if isinstance(high, Quantity) and self._counts(line, high):
                if is_dash and (years := as_years(low, high)):
                    return years
                if is_dash or not self._are_unrelated(line, low, high):
                    return self._range(line, low, high, is_change)
        return alone(low) if self._counts(line, low) else NumberSpan(token.end)

    def _are_unrelated(self, line: LinePrefix, low: Quantity, high: Quantity) -> bool:
        """Whether two figures merely stand around "to": "chapter 3 to 10 million readers"."""
        before = line.before(low.start)
        if low.unit is None:
            is_year = before.key in self._grammar.dating and 1900 <= low.value <= 2100
            return (
                is_year
                or before.key in self._grammar.labels
                or before.text in months(self._language)
            )
        return high.unit is None and self._is_plural_noun(line.token(high.end))  # $5 to 10 people

    def _is_plural_noun(self, token: Token) -> bool:
        if self._language != "en":
            return self._language == "de" and token.text.istitle()
        lemma = lemmas("en").get(token.key, token.key)
        return token.key in IRREGULAR_PLURALS or (
            token.key[-1:] == "s" and lemma not in (token.key, "be", "have")
        )

    def _range(
        self, line: LinePrefix, low: Quantity, high: Quantity, is_change: bool
    ) -> NumberSpan:
        span = as_range(line, low, high, is_change)
        # "Apollo 11 to 20 million viewers" or "gave Kenya 3 to 5 million": the first may be either.
        before = line.before(low.start)
        is_after_name = before.text.istitle() and line.before(before.start).text[-1:].isalpha()
        is_doubtful = is_after_name and low.unit is None and span.quantities[0].value != low.value
        return (
            NumberSpan(span.end, span.quantities[1:])
            if is_doubtful and self._language != "de"
            else span
        )

    def _quantity(self, line: LinePrefix, first: Token) -> Quantity | int | None:
        sign, at = _read_sign(line, first, self._numerals)
        currency, at = self._units.currency_at(line, at) or (None, at)
        if currency and not sign:
            sign, at = _read_sign(line, line.token(at), self._numerals)
        token = line.token(at)
        if token.text == "." and line.character(token.end).isdecimal() and token != first:
            token = line.token(token.end)  # -.5, $.99
        if currency and not token.text[:1].isdecimal():
            return None
        if not (sign or currency) and token.text[:1].isdecimal() and is_in_code(line, token):
            return token.end
        number = self._numerals.read(line, token)
        if isinstance(number, Quantity) and not number.unit:
            number = self._with_unit(line, replace(number, unit=currency))
        if not isinstance(number, Quantity) or (sign and not self._counts(line, number)):
            return None if first != token else number
        number = with_rate(line, replace(number, start=min(first.start, number.start)), self._units)
        return replace(number, value=-number.value) if sign == "-" else replace(number, mark=sign)

    def _with_unit(self, line: LinePrefix, number: Quantity) -> Quantity | int | None:
        token = self._numerals.word(line, number.end)
        is_glued = token.start == number.end and token.text.isalpha() and token.text.isascii()
        if is_glued and (number.unit or token.text == "k") and token.key in _MONEY_SCALES:
            scale = _MONEY_SCALES[token.key]
            scaled = amount(number.start, token.end, number.value * scale)
            return self._with_unit(line, replace(scaled, scale=scale, unit=number.unit))
        if token.start == number.end and token.key in _ENDINGS and number.value.denominator == 1:
            if _ENDINGS[token.key] == "ordinal":
                return amount(number.start, token.end, number.value, "ordinal")
            is_decade = number.value % 10 == 0 and number.value not in (100, 1000)
            return (
                amount(number.start, token.end, number.value, "decade") if is_decade else token.end
            )
        if number.may_be_year and line.before(number.start).key in self._grammar.dating:
            return token.end if is_glued else number  # "in 2020 dollars"
        if number.form == "fraction":  # "half an hour", "a tenth of a percent"
            at = line.after(token.start, self._grammar.of, self._grammar.articles)
            token = line.token(at or line.after(token.start, self._grammar.articles) or token.start)
        elif number.scale > 1000 and token.key in self._grammar.of:  # "millions de dollars"
            token = line.token(token.end)
        elif line.text.startswith((",-", ",–"), number.end):  # 5,- Euro
            token = line.token(number.end + 2)
        unit, end = self._units.unit_at(line, token.start) or (None, number.end)
        if unit is None or number.form in ("decade", "ordinal"):
            return token.end if is_glued else self._without_unit(line, number)
        if is_glued and token.key == "m":
            return token.end  # metres or millions
        if number.form == "year":  # "twenty thirty percent"
            return number if unit in DURATIONS and not line.text.endswith("s", 0, end) else end
        if unit.endswith(("noon", "-of-day")) and number.value.denominator != 1:
            return end  # "14.30 Uhr"
        if number.unit and not is_money(unit):
            return number
        return self._with_remainder(line, number.with_unit(unit, end))

    def _without_unit(self, line: LinePrefix, number: Quantity) -> Quantity | int:
        written = line.text[number.start : number.end]
        if self._language == "de" and "." in written and written[-1].isdecimal():
            if number.value.denominator != 1 and line.character(number.end) == ".":
                return number.end  # "am 3.10."
        elif self._language == "de" and written.isdecimal() and line.character(number.end) == ".":
            is_definite = line.before(number.start).key in self._grammar.definite
            if number.value < 1000 and (
                is_definite or line.token(number.end + 1).text in months("de")
            ):
                return amount(number.start, number.end + 1, number.value, "ordinal")
        return number

    def _with_remainder(self, line: LinePrefix, number: Quantity) -> Quantity | int:
        """Adds what follows the unit and still belongs to the amount."""
        if number.unit in ("degree", "celsius", "fahrenheit") and self._grammar.below_zero:
            if end := line.after(number.end, *self._grammar.below_zero):
                return replace(number, end=end, value=-number.value)
        elif number.unit in DURATIONS and (share := self._numerals.share_after(line, number.end)):
            return replace(number, end=share[1], value=number.value + share[0])
        elif number.unit == "hour-of-day" and self._language == "de":
            minutes = self._numerals.read(line, line.token(number.end))
            if isinstance(minutes, Quantity) and 1 < minutes.value < 60:
                return minutes.end
        elif number.unit in _HAVE_CENTS and number.value in range(1, 1000):
            return self._with_cents(line, number)
        return number

    def _with_cents(self, line: LinePrefix, price: Quantity) -> Quantity:
        """Adds the cents of "three dollars and fifty cents" or "drei Euro fünfzig"."""
        joined = line.after(price.end, self._grammar.joiners)
        cents = self._numerals.read(line, line.token(joined or price.end))
        if not isinstance(cents, Quantity) or cents.form != "amount":
            return price
        unit, end = self._units.after.read(line, cents.end) or (None, cents.end)
        is_bare = unit is None and not joined and cents.value >= 10
        if cents.value in range(1, 100) and (is_bare or unit in ("cent", "penny")):
            return replace(price, end=end, value=price.value + cents.value / 100)
        return price

    def _idiom_end(self, line: LinePrefix, number: Quantity) -> int | None:
        for start in (line.before(number.start).start, number.start):
            if (found := self._idioms.read(line, start)) and found[1] >= number.end:
                return found[1]
        return None

    def _row_end(self, line: LinePrefix, first: Quantity) -> int | None:
        """Where three or more digits spoken one by one end. They spell a code."""
        token = line.token(first.start)
        if token.end != first.end or first.value > 9 or self._numerals.value_of(token) is None:
            return None
        said = [token]
        while len(said) < 24:
            token = self._numerals.word(line, said[-1].end)
            if (
                self._numerals.value_of(token) not in range(10)
                and token.key not in self._grammar.zeros
            ):
                break
            said.append(token)
        return said[-1].end if len(said) > 2 else None

    def _counts(self, line: LinePrefix, number: Quantity) -> bool:
        """Whether its words are used as a number here."""
        grammar, first, before = self._grammar, line.token(number.start), line.before(number.start)
        may_be_hour = before.key in grammar.clock and number.value <= 12 and number.unit is None
        if may_be_hour and (
            self._language == "de" or line.before(before.start).key in ("half", "quarter")
        ):
            return False
        if number.mark or number.value < 0 or number.form == "decade" or not first.text.isalpha():
            return True
        is_bare = number.unit is None and number.scale == 1
        if first.key in grammar.points:
            return not is_bare
        if number.value == 0.5 and first.key in grammar.halves | grammar.articles:
            return not is_bare or line.token(number.end).key in grammar.of
        if number.numeral_end != first.end:
            return True
        if first.key in grammar.articles:
            return number.unit is not None and number.unit not in DURATIONS | {
                "hour-of-day",
                "foot",
            }
        if first.key in grammar.wholes_and_half:
            return True
        is_noun = first.text.istitle() and before.text.isalpha() and number.form != "fraction"
        if is_bare and is_noun and before.text not in months(self._language):
            return False  # part of a name, or a German noun: "Formula One", "außer Acht"
        return first.key != "one" or self._counts_one(line, number, before)

    def _counts_one(self, line: LinePrefix, one: Quantity, before: Token) -> bool:
        grammar = self._grammar
        if one.unit and one.unit not in _VAGUE_AFTER_ONE:
            return before.key != "no"
        if (
            before.key in grammar.limiters
            and line.before(before.start).key not in grammar.determiners
        ):
            return line.token(one.end).key not in grammar.of
        if one.unit or before.key in grammar.determiners:
            return one.unit is not None and before.key in _MEASURING
        at = line.after(one.end, {"in"}) or line.after(one.end, {"out"}, {"of"})
        among = line.token(line.after(at, {"every"}) or at) if at else None
        return among is not None and isinstance(self._numerals.read(line, among), Quantity)


def _read_sign(line: LinePrefix, token: Token, numerals: Numerals) -> tuple[str, int]:
    """The sign that begins with `token`, or none; and where the numeral may begin."""
    if sign := written_sign(line, token):
        return sign, token.end
    if token.key == "plus":
        end = line.after(token.end, numerals.grammar.minus)
        if end := end or line.after(token.end, {"or", "oder", "/"}, numerals.grammar.minus):
            return "±", end
    if token.key in numerals.grammar.minus:
        before = line.before(token.start)
        is_subtraction = before.text[:1].isdecimal() or numerals.value_of(before) is not None
        is_noun = before.key in numerals.grammar.articles and numerals.language == "de"
        if not (is_noun or (is_subtraction and not _is_year(before))):
            return "-", token.end
    return "", token.start


def _is_year(token: Token) -> bool:
    return len(token.text) == 4 and token.text.startswith(("19", "20"))
