"""Whether Chinese numerals count something, by grammar and by the dictionary."""

from sst.assist.growing import Growing
from sst.assist.numbers.han import is_numeral
from sst.assist.numbers.quantity import Quantity
from sst.assist.segmenter import word_at

CLASSIFIERS = frozenset(
    "个個位名人家次种種条條张張件本只隻台辆輛架艘座栋间間所层層项項份篇部首场場届屆轮輪期批套双雙"
    "对對组組类類款句段章节節页頁步级級号號日块塊毛角分点點颗顆棵根支片杯瓶碗箱包头頭匹口户戶门門"
    "道遍趟回代倍票集季局球枚幅封笔筆例起处處"
)
_COUNTING_TAGS = frozenset({"m", "mq", "q", "t"})  # numeral, with measure word, measure word, time
_IDIOM_TAGS = frozenset({"i", "l"})


def is_inside_word(line: Growing, at: int) -> bool:
    """Whether the character ends a word that began before it, as in 统一 and 星期三."""
    word = word_at(line, at) if at and not is_numeral(line.text[at - 1]) else None
    return word is not None and word.start < at and word.end == at + 1 and word.tag != "m"


def is_used_as_number(line: Growing, number: Quantity) -> bool:
    start, length = number.start, number.numeral_end - number.start
    first, after = line.text[start], line.character(number.numeral_end)
    is_measured = number.unit is not None or number.form == "month"
    if length == 1:
        if start and line.text[start - 1] == "第":
            return False  # 第一点 is "firstly"
        if first in "一半" and not is_measured:
            return False  # an article
        if first + after == "十分" and not is_measured:
            return False  # "very"
    word = word_at(line, start)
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
    if after in CLASSIFIERS:
        return word.tag in _COUNTING_TAGS or word.end - start <= 2 and word.tag != "d"
    return is_within and first != "零"
