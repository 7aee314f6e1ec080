"""Quantities in Chinese. Its numerals are also the stuff of ordinary words, so context decides."""

from dataclasses import replace
from fractions import Fraction

from sst.assist.growing import Growing, Phrases, Token, words
from sst.assist.numbers import han
from sst.assist.numbers.digits import is_digits
from sst.assist.numbers.quantity import Quantity, Reading, alone, amount, as_range, as_years
from sst.assist.numbers.signs import is_in_code, written_sign
from sst.assist.numbers.units import DURATIONS, SHARES, units_of
from sst.assist.numbers.usage import (
    CLASSIFIERS,
    is_estimate,
    is_inside_word,
    is_used_as_number,
)
from sst.assist.segmenter import is_han, word_at

_SIGNS = Phrases({"负": "-", "負": "-", "零下": "-", "正负": "±", "正負": "±"})
_SHARES = Phrases({"百分之": "percent", "千分之": "permille"})
_WHOLE = Phrases({"百分百": True})
_OVER = Phrases({"分之": True})
_THROUGH = frozenset("到至~～-–—或")
_SPLIT_BY_UNIT = {"块": "yuan", "塊": "yuan", "元": "yuan", "米": "meter", "度": "degree"} | {
    "成": "percent"
}
_LIKE_UNITS = words(
    "年级 年級 年轻 年輕 元素 元旦 度过 度假 升级 克服 天然 天气 周围 周期 周末 米兰 瓦斯"
)


class ChineseNumbers:
    """Japanese shares the scales, and has its numbers read where they begin with digits."""

    def __init__(self, language: str) -> None:
        self._language, self._units = language, units_of(language)

    def read(self, line: Growing, token: Token) -> Reading:
        low = self._quantity(line, token)
        if not isinstance(low, Quantity):
            return Reading(low or token.end)
        if low.scale == 1 and (link := line.token(low.end)).text in {*_THROUGH, "比"}:
            high = self._quantity(line, line.token(link.end))
            if isinstance(high, Quantity) and link.text == "比":  # a score or a ratio
                return Reading(high.end, (low, high))
            if isinstance(high, Quantity) and (years := as_years(low, high)):
                return years
            if isinstance(high, Quantity) and high.value > low.value and self._counts(line, high):
                return as_range(low, high)
        if not self._counts(line, low):
            return Reading(token.end)
        if line.text.endswith("第", 0, low.start) and low.value.denominator == 1:
            return alone(amount(low.start - 1, low.numeral_end, low.value, "ordinal"))
        return alone(low)

    def _counts(self, line: Growing, number: Quantity) -> bool:
        return not is_han(line.text[number.start]) or is_used_as_number(line, number)

    def _quantity(self, line: Growing, first: Token) -> Quantity | int | None:
        if self._language != "zh" and is_han(first.text):
            return None
        if whole := _WHOLE.read(line, first.start):
            return amount(first.start, whole[1], 100).with_unit("percent", whole[1])
        sign, at = self._sign(line, first)
        unit, at = _SHARES.read(line, at) or self._units.currency_at(line, at) or (None, at)
        if unit and not sign:
            sign, at = self._sign(line, line.token(at))
        token = line.token(at)
        if token == first and is_digits(token) and is_in_code(line, token):
            return token.end
        number = self._numeral(line, token, is_share=unit in SHARES, is_first=token == first)
        if isinstance(number, Quantity):
            number = replace(number, unit=unit) if unit else self._with_unit(line, number)
        if not isinstance(number, Quantity):
            return number
        number = replace(number, start=min(first.start, number.start))
        if sign == "-":
            return replace(number, value=-number.value)
        return replace(number, mark=sign or number.mark)

    def _sign(self, line: Growing, token: Token) -> tuple[str, int]:
        if sign := written_sign(line, token):
            return sign, token.end
        found = _SIGNS.read(line, token.start)
        return found if found and not is_inside_word(line, token.start) else ("", token.start)

    def _numeral(
        self, line: Growing, token: Token, is_share: bool, is_first: bool
    ) -> Quantity | int | None:
        text, start = token.text, token.start
        if text == "半":
            return amount(start, token.end, Fraction(1, 2), "fraction")
        if text in "几幾数數" and text and line.character(token.end) in han.SCALES:
            return han.run_end(line, token.end)
        if not (is_digits(token) or han.is_numeral(text)):
            return None
        if text in han.SCALES and text != "十" and not (is_share or is_estimate(line, start)):
            # No digit counts it: 千万不能, 万一, 百姓. But 万分之五 is a fraction.
            whole = amount(start, token.end, han.SCALES[text])
            return self._fraction(line, whole) or han.run_end(line, start)
        if is_first and text in han.DIGITS and is_inside_word(line, start):
            return None
        is_short_year = len(text) == 2 and text[0] == "0" and text.isascii() and text.isdecimal()
        if is_short_year and line.character(token.end) == "年":
            return _year(line, start, text)
        if len(row := han.digit_row(line, start)) > 1 and not is_share:
            if len(row) == 2 and line.character(start + 2) == "折":  # 七五折
                return amount(start, start + 2, int(row))
            return _year(line, start, row)
        number = han.read_numeral(line, start, self._language)
        return (isinstance(number, Quantity) and self._fraction(line, number)) or number

    def _fraction(self, line: Growing, under: Quantity) -> Quantity | int | None:
        if not under.value or not (found := _OVER.read(line, under.end)):
            return None
        over = han.read_numeral(line, found[1], self._language)
        if isinstance(over, int):
            return over
        return amount(under.start, over.end, over.value / under.value, "fraction")

    def _with_unit(self, line: Growing, number: Quantity) -> Quantity | int:
        token, value = line.token(number.end), number.value
        if special := _special(line, number, token):
            return special
        at = token.start
        if token.text in ("个", "個") and line.character(token.end) in ("半", "多"):  # 两个半小时
            is_half, at = line.character(token.end) == "半", token.end + 1
            found = (
                ("month", at + 1)
                if line.character(at) == "月"
                else self._units.after.read(line, at)
            )
            if found is None:
                return number
            number = replace(
                number, value=value + Fraction(is_half, 2), mark="" if is_half else ">"
            )
            return number.with_unit(*found)
        if found := self._units.after.read(line, at):
            if found[1] == at + 1 and token.text + line.character(at + 1) in _LIKE_UNITS:
                return number
            number = number.with_unit(*found)
        elif token.text == "兆":
            return token.end  # a million or a million million, by region and by trade
        elif token.start == number.end and token.text.isascii() and token.text.isalpha():
            return token.end  # 5G
        if number.unit in DURATIONS and line.character(number.end) == "半":
            return replace(number, value=value + Fraction(1, 2), end=number.end + 1)
        return _with_tenths(line, number, token) if token.text in _SPLIT_BY_UNIT else number


def _year(line: Growing, start: int, row: str) -> Quantity | int:
    """Digits spoken one by one are a year, or else a code or a guess such as 七八个."""
    end = start + len(row)
    has_word = line.character(end) == "年"
    if len(row) == 4 and (has_word or row[:2] in ("19", "20")):
        return amount(start, end + has_word, int(row), "year")
    if len(row) == 2 and has_word and (row[0] == "0" or int(row[1]) - int(row[0]) not in (1, 2)):
        is_count = {"两", "兩"} & set(line.text[start:end])
        if not is_count:
            return amount(start, end + 1, int(row) + (2000 if row < "40" else 1900), "year")
    return han.run_end(line, start)


def _special(line: Growing, number: Quantity, token: Token) -> Quantity | int | None:
    """Dates, times and discounts, which the character after the numeral marks."""
    value, start, is_whole = number.value, number.start, number.value.denominator == 1
    is_plain = is_whole and not number.mark
    if token.text == "年" and is_plain and value >= 10:
        if line.character(token.end) == "代" and value % 10 == 0:
            return amount(start, token.end + 1, value, "decade")
        if (
            1000 <= value <= 2100
            and token.start - start >= 4
            and (value % 1000 or line.text[start].isdecimal())
        ):
            return amount(start, token.end, value, "year")
    if token.text == "月" and is_plain and 1 <= value <= 12:
        return replace(amount(start, token.end, value, "month"), numeral_end=number.end)
    if token.text == "半" and value == 1:
        return amount(start, token.end, Fraction(1, 2), "fraction")
    if token.text in han.POINTS and is_plain and value <= 24:
        after = line.character(token.end)
        if after in ("半", "十") or after.isdecimal():
            return max(han.run_end(line, token.end), line.token(token.end).end)
    if token.text == "折" and 0 < value < 100:
        paid = value * 10 if value < 10 else value
        return replace(number, value=100 - paid).with_unit("discount", token.end)
    return None


def _begins_more(line: Growing, at: int) -> bool:
    """Whether the digit belongs to what follows it, as in 五十元一天 and 三成一直."""
    if han.is_numeral(line.character(at + 1)):
        return False
    word = word_at(line, at)
    is_counting = line.character(at + 1) in CLASSIFIERS or units_of("zh").after.read(line, at + 1)
    return bool(is_counting) or word.start == at < word.end - 1


def _with_tenths(line: Growing, number: Quantity, unit: Token) -> Quantity:
    """三块五, 一米八 and 三成五 put the unit where the decimal point would be."""
    if unit.text == "成":
        word = word_at(line, unit.start)
        if number.value > 10 or (word.start == unit.start and word.end > unit.end):  # 成员
            return number
        number = number.with_unit("percent", unit.end)
    tenths = 5 if line.character(unit.end) == "半" else han.DIGITS.get(line.character(unit.end))
    if tenths and number.scale == 1 and not _begins_more(line, unit.end):
        after = line.character(unit.end + 1)
        if after in han.DIGITS and unit.text != "成" and not _begins_more(line, unit.end + 1):
            value = number.value + Fraction(10 * tenths + han.DIGITS[after], 100)
            return replace(number, value=value).with_unit(_SPLIT_BY_UNIT[unit.text], unit.end + 2)
        if after == "一" or not han.is_numeral(after):
            number = replace(number, value=number.value + Fraction(tenths, 10))
            number = number.with_unit(_SPLIT_BY_UNIT[unit.text], unit.end + 1)
    return replace(number, value=number.value * 10) if unit.text == "成" else number
