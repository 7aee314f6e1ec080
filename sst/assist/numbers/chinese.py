"""Quantities in Chinese. Its numerals are also the stuff of ordinary words, so context decides."""

from dataclasses import replace
from fractions import Fraction

from sst.assist.numbers.digits import is_digits, is_in_code, read_digits, written_sign
from sst.assist.numbers.quantity import (
    MAX_DIGITS,
    NumberSpan,
    Quantity,
    alone,
    amount,
    as_range,
    as_years,
    with_rate,
)
from sst.assist.numbers.units import DURATIONS, SHARES, units_of
from sst.assist.tokens import LinePrefix, Phrases, Token, is_han, word_at, words

_SIGNS = Phrases({"负": "-", "負": "-", "零下": "-", "正负": "±", "正負": "±"})
_SHARES = Phrases({"百分之": "percent", "千分之": "permille"})
_WHOLE = Phrases({"百分百": True})
_OVER = Phrases({"分之": True})
_THROUGH = frozenset("到至~～-–—或")
_SPLIT_BY_UNIT = dict.fromkeys("块塊元", "yuan") | {"米": "meter", "度": "degree", "成": "percent"}
_LIKE_UNITS = words(
    "年级 年級 年轻 年輕 元素 元旦 度过 度假 升级 克服 天然 天气 周围 周期 周末 米兰 瓦斯"
)
CLASSIFIERS = frozenset(
    "个個位名人家次种種条條张張件本只隻台辆輛架艘座栋间間所层層项項份篇部首场場届屆轮輪期批套双雙"
    "对對组組类類款句段章节節页頁步级級号號日块塊毛角分点點颗顆棵根支片杯瓶碗箱包头頭匹口户戶门門"
    "道遍趟回代倍票集季局球枚幅封笔筆例起处處"
)
_COUNTING_TAGS = frozenset({"m", "mq", "q", "t"})  # numeral, with measure word, measure word, time
_ESTIMATES = ("近", "约", "約", "逾", "超过", "超過", "突破", "高达", "接近", "将近", "大约")
_DETERMINERS = tuple("这這那哪每某同上下")
_ADVERBS = ("十分", "四处", "四處")  # "very", "everywhere"
_IDIOM_TAGS = frozenset({"i", "l"})
DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2, "兩": 2}
SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
POINTS = frozenset("点點")
MORE = frozenset("多余餘")
VAGUE = frozenset("几幾数數来來")
_BEGIN_UNITS = {"千": frozenset("克瓦卡焦"), "百": frozenset("分")}  # 千克, 百分点

Part = Fraction | int  # a coefficient, or a scale


class ChineseNumbers:
    """Also reads Japanese, which shares the scales, where a number begins with digits."""

    def __init__(self, language: str) -> None:
        self._language, self._units = language, units_of(language)

    def read(self, line: LinePrefix, token: Token) -> NumberSpan:
        low = self._quantity(line, token)
        if not isinstance(low, Quantity):
            return NumberSpan(low or token.end)
        if low.scale == 1 and (link := line.token(low.end)).text in {*_THROUGH, "比"}:
            high = self._quantity(line, line.token(link.end))
            if isinstance(high, Quantity) and link.text == "比":  # a score or a ratio
                return NumberSpan(high.end, (low, high))
            if isinstance(high, Quantity) and (years := as_years(low, high)):
                return years
            if isinstance(high, Quantity) and high.value > low.value and self._counts(line, high):
                return as_range(line, low, high)
        if not self._counts(line, low):
            return NumberSpan(token.end)
        if line.text.endswith("第", 0, low.start) and low.value.denominator == 1:
            return alone(amount(low.start - 1, low.numeral_end, low.value, "ordinal"))
        return alone(low)

    def _counts(self, line: LinePrefix, number: Quantity) -> bool:
        return not is_han(line.text[number.start]) or is_used_as_number(line, number)

    def _quantity(self, line: LinePrefix, first: Token) -> Quantity | int | None:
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
        number = with_rate(line, replace(number, start=min(first.start, number.start)), self._units)
        if sign == "-":
            return replace(number, value=-number.value)
        return replace(number, mark=sign or number.mark)

    def _sign(self, line: LinePrefix, token: Token) -> tuple[str, int]:
        if sign := written_sign(line, token):
            return sign, token.end
        found = _SIGNS.read(line, token.start)
        return found if found and not is_inside_word(line, token.start) else ("", token.start)

    def _numeral(
        self, line: LinePrefix, token: Token, is_share: bool, is_first: bool
    ) -> Quantity | int | None:
        text, start = token.text, token.start
        if text == "半":
            return amount(start, token.end, Fraction(1, 2), "fraction")
        if text in "几幾数數" and text and line.character(token.end) in SCALES:
            return run_end(line, token.end)
        if not (is_digits(token) or is_numeral(text)):
            return None
        if text in SCALES and text != "十" and not (is_share or is_estimate(line, start)):
            # No digit counts it: 千万不能, 万一, 百姓. But 万分之五 is a fraction.
            whole = amount(start, token.end, SCALES[text])
            return self._fraction(line, whole) or run_end(line, start)
        if is_first and text in DIGITS and is_inside_word(line, start):
            return None
        is_short_year = len(text) == 2 and text[0] == "0" and text.isascii() and text.isdecimal()
        if is_short_year and line.character(token.end) == "年":
            return _year(line, start, text)
        if len(row := digit_row(line, start)) > 1 and not is_share:
            if len(row) == 2 and line.character(start + 2) == "折":  # 七五折
                return amount(start, start + 2, int(row))
            return _year(line, start, row)
        number = _read_numeral(line, start, self._language)
        return (isinstance(number, Quantity) and self._fraction(line, number)) or number

    def _fraction(self, line: LinePrefix, under: Quantity) -> Quantity | int | None:
        if not under.value or not (found := _OVER.read(line, under.end)):
            return None
        over = _read_numeral(line, found[1], self._language)
        if isinstance(over, int):
            return over
        return amount(under.start, over.end, over.value / under.value, "fraction")

    def _with_unit(self, line: LinePrefix, number: Quantity) -> Quantity | int:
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


def _year(line: LinePrefix, start: int, row: str) -> Quantity | int:
    """Digits spoken one by one are a year, or else a code or a guess such as 七八个."""
    end = start + len(row)
    has_word = line.character(end) == "年"
    if len(row) == 4 and (has_word or row[:2] in ("19", "20")):
        return amount(start, end + has_word, int(row), "year")
    if len(row) == 2 and has_word and (row[0] == "0" or int(row[1]) - int(row[0]) not in (1, 2)):
        is_count = {"两", "兩"} & set(line.text[start:end])
        if not is_count:
            return amount(start, end + 1, int(row) + (2000 if row < "40" else 1900), "year")
    return run_end(line, start)


def _special(line: LinePrefix, number: Quantity, token: Token) -> Quantity | int | None:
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
    if token.text in POINTS and is_plain and value <= 24:
        after = line.character(token.end)
        if after in ("半", "十") or after.isdecimal():
            return max(run_end(line, token.end), line.token(token.end).end)
    if token.text == "折" and 0 < value < 100:
        paid = value * 10 if value < 10 else value
        return replace(number, value=100 - paid).with_unit("discount", token.end)
    return None


def _begins_more(line: LinePrefix, at: int) -> bool:
    """Whether the digit belongs to what follows it, as in 五十元一天 and 三成一直."""
    if is_numeral(line.character(at + 1)):
        return False
    word = word_at(line, at)
    is_counting = line.character(at + 1) in CLASSIFIERS or units_of("zh").after.read(line, at + 1)
    return bool(is_counting) or word.start == at < word.end - 1


def _with_tenths(line: LinePrefix, number: Quantity, unit: Token) -> Quantity:
    """三块五, 一米八 and 三成五 put the unit where the decimal point would be."""
    if unit.text == "成":
        word = word_at(line, unit.start)
        if number.value > 10 or (word.start == unit.start and word.end > unit.end):  # 成员
            return number
        number = number.with_unit("percent", unit.end)
    tenths = 5 if line.character(unit.end) == "半" else DIGITS.get(line.character(unit.end))
    if tenths and number.scale == 1 and not _begins_more(line, unit.end):
        after = line.character(unit.end + 1)
        if after in DIGITS and unit.text != "成" and not _begins_more(line, unit.end + 1):
            value = number.value + Fraction(10 * tenths + DIGITS[after], 100)
            return replace(number, value=value).with_unit(_SPLIT_BY_UNIT[unit.text], unit.end + 2)
        if after == "一" or not is_numeral(after):
            number = replace(number, value=number.value + Fraction(tenths, 10))
            number = number.with_unit(_SPLIT_BY_UNIT[unit.text], unit.end + 1)
    return replace(number, value=number.value * 10) if unit.text == "成" else number


def is_inside_word(line: LinePrefix, at: int) -> bool:
    """Whether the character ends a word that began before it, as in 统一 and 星期三."""
    word = word_at(line, at) if at and not is_numeral(line.text[at - 1]) else None
    return word is not None and word.start < at and word.end == at + 1 and word.tag != "m"


def is_estimate(line: LinePrefix, at: int) -> bool:
    """Whether a scale with no digit counts, as in 近千万人 and unlike 最近千万别来."""
    if not line.text.endswith(_ESTIMATES, 0, at):
        return False
    end = run_end(line, at)
    if line.character(end) not in CLASSIFIERS and not units_of("zh").after.read(line, end):
        return False
    return line.text[word_at(line, at - 1).start : at] in _ESTIMATES


def is_used_as_number(line: LinePrefix, number: Quantity) -> bool:
    start, length = number.start, number.numeral_end - number.start
    first, after = line.text[start], line.character(number.numeral_end)
    is_measured = number.unit is not None or number.form == "month"
    if length == 1 and first != "十" and first in SCALES:
        return True  # it is read only as an estimate: 近百人
    if length == 1:
        if start and line.text[start - 1] == "第":
            return False  # 第一点 is "firstly"
        if first in "一半" and not is_measured:
            return False  # an article
        if first in "一半" and line.text.endswith(_DETERMINERS, 0, start):
            return False  # 那一年, 下半年
        if (first + after in _ADVERBS and not is_measured) or line.text.endswith(
            "有一天", 0, number.end
        ):
            return False
    if line.text.endswith(("双", "雙"), 0, start) and number.value in (11, 12):
        return False  # a shopping day
    word = word_at(line, start)
    spelling = line.text[word.start : word.end]
    alternates = [is_numeral(character) for character in spelling] == [True, False, True, False]
    if alternates and not is_measured and word.start <= start and number.value < 10:
        return False  # 三番五次
    is_within = start <= word.start and word.end <= number.end
    if length > 1:
        is_longer_word = word.end > number.end and word.tag not in _COUNTING_TAGS
        return not (
            is_longer_word
            and (word.tag in _IDIOM_TAGS or word.end - word.start > length + 1)
            and after not in CLASSIFIERS
        )
    if word.tag in _IDIOM_TAGS or (word.start < start and word.tag not in _COUNTING_TAGS):
        return False
    if is_measured:
        is_adverb = first == "一" and number.unit == "degree"  # 一度, "once"
        return not is_adverb and (is_within or word.tag in _COUNTING_TAGS)
    if after in CLASSIFIERS and (first != "零" or word.end - start < 3):  # 零部件
        return word.tag in _COUNTING_TAGS or (word.end - start <= 2 and word.tag != "d")
    return is_within and first != "零"


def is_numeral(character: str) -> bool:
    return character in DIGITS or character in SCALES


def run_end(line: LinePrefix, at: int) -> int:
    """Where the run of numerals from `at` on ends, whatever it means."""
    start = at
    while at - start < MAX_DIGITS and is_numeral(line.character(at)):
        at += 1
    return at


def digit_row(line: LinePrefix, at: int) -> str:
    """Digits spoken one by one, as in years and after a decimal point."""
    row = ""
    while len(row) < MAX_DIGITS and (character := line.character(at + len(row))) in DIGITS:
        row += str(DIGITS[character])
    return row


def _read_numeral(line: LinePrefix, start: int, language: str) -> Quantity | int:
    """The number at `start`, or the end of numerals that have no single value."""
    parts: list[Part] = []
    at, end, mark, is_spoken = start, start, "", False
    while len(parts) < 2 * MAX_DIGITS and (token := line.token(at)).text:
        character, has_digit = token.text, bool(parts) and isinstance(parts[-1], Fraction)
        if token.start > at and not (has_digit and not is_spoken and character in SCALES):
            break  # a space is allowed only as in "3 万"
        if is_digits(token) and not (has_digit and parts[-1]):
            digits = read_digits(line, token, language)
            if isinstance(digits, int):
                return digits
            parts.append(digits.value)
            at, is_spoken = digits.end, False
        elif character in DIGITS:
            if has_digit and parts[-1]:
                if not is_spoken:
                    break
                return run_end(line, at)  # 三四十 is "thirty or forty"
            parts.append(Fraction(DIGITS[character]))
            at, is_spoken = token.end, True
        elif character in SCALES or (character == "兆" and language == "ja"):
            begins_unit = (
                character in _BEGIN_UNITS and line.character(token.end) in _BEGIN_UNITS[character]
            )
            if begins_unit and parts and (character == "千" or not is_spoken):
                break
            parts.append(SCALES.get(character, 10**12))
            at = token.end
        elif character in POINTS and parts and (decimals := digit_row(line, token.end)):
            after = token.end + len(decimals)
            if line.character(after) in ("十", "刻", *POINTS):  # 三点二十 is a time
                return run_end(line, after)
            whole = _value(parts)
            if whole is None or (line.character(after) == "分" and decimals[0] == "0"):
                return after
            parts, at = [whole + Fraction(int(decimals), 10 ** len(decimals))], after
            is_spoken = False
        elif character in MORE and parts and not mark and (not has_digit or parts[-1] % 10 == 0):
            mark, at = ">", token.end
            if line.character(at) not in SCALES:
                end = at
                break
        elif (
            character in VAGUE and parts and not has_digit and _is_vague(line, token.end, character)
        ):
            return run_end(line, token.end)  # 十几万
        else:
            break
        end = at
    # A last digit with no 零 before it belongs to the next place down: 一万五 is 15,000.
    if len(parts) > 1 and isinstance(parts[-2], int) and parts[-1] in range(1, 10):
        parts.append(parts[-2] // 10)
    value = _value(parts) if parts else None
    if value is None:
        return max(end, start + 1)
    scale = 1
    for part in reversed(parts):
        if not isinstance(part, int) or part < 10**4:
            break
        scale *= part
    return replace(amount(start, end, value), scale=scale, mark=mark)


def _is_vague(line: LinePrefix, after: int, character: str) -> bool:
    return character in "几幾" or line.character(after) in SCALES


def _value(parts: list[Part]) -> Fraction | None:
    """Split at the largest scale: what is before it multiplies it, and what is after adds."""
    scales = [part for part in parts if isinstance(part, int)]
    if not scales:
        digits = [part for part in parts if part]
        return Fraction(sum(digits)) if len(digits) < 2 else None
    scale = max(scales)
    if scales.count(scale) > 1 and scale < 10**4:
        return None
    index = max(i for i, part in enumerate(parts) if isinstance(part, int) and part == scale)
    times = _value(parts[:index]) if any(parts[:index]) else Fraction(1)
    rest = _value(parts[index + 1 :])
    if times is None or rest is None or rest >= scale:
        return None
    return times * scale + rest
