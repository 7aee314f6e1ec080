"""The value of a run of Chinese numerals, which may have Arabic digits among them."""

from dataclasses import replace
from fractions import Fraction

from sst.assist.growing import Growing
from sst.assist.numbers.digits import is_digits, read_digits
from sst.assist.numbers.quantity import MAX_DIGITS, Quantity, amount

DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2, "兩": 2}
SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
POINTS = frozenset("点點")
MORE = frozenset("多余餘")
VAGUE = frozenset("几幾数數来來")
_BEGIN_UNITS = {"千": frozenset("克瓦卡焦"), "百": frozenset("分")}  # 千克, 百分点

Part = Fraction | int  # a coefficient, or a scale


def is_numeral(character: str) -> bool:
    return character in DIGITS or character in SCALES


def run_end(line: Growing, at: int) -> int:
    """Of the numerals from `at` on, whatever they mean."""
    start = at
    while at - start < MAX_DIGITS and is_numeral(line.character(at)):
        at += 1
    return at


def digit_row(line: Growing, at: int) -> str:
    """Digits spoken one by one, as in years and after a decimal point."""
    row = ""
    while len(row) < MAX_DIGITS and (character := line.character(at + len(row))) in DIGITS:
        row += str(DIGITS[character])
    return row


def read_numeral(line: Growing, start: int, language: str) -> Quantity | int:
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


def _is_vague(line: Growing, after: int, character: str) -> bool:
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
