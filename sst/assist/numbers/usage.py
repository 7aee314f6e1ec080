"""Whether Chinese numerals count something, by grammar and by the dictionary."""

from sst.assist.growing import Growing
from sst.assist.numbers.han import SCALES, is_numeral, run_end
from sst.assist.numbers.quantity import Quantity
from sst.assist.numbers.units import units_of
from sst.assist.segmenter import word_at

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


def is_inside_word(line: Growing, at: int) -> bool:
    """Whether the character ends a word that began before it, as in 统一 and 星期三."""
    word = word_at(line, at) if at and not is_numeral(line.text[at - 1]) else None
    return word is not None and word.start < at and word.end == at + 1 and word.tag != "m"


def is_estimate(line: Growing, at: int) -> bool:
    """Whether a scale with no digit counts, as in 近千万人 and unlike 最近千万别来."""
    if not line.text.endswith(_ESTIMATES, 0, at):
        return False
    end = run_end(line, at)
    if line.character(end) not in CLASSIFIERS and not units_of("zh").after.read(line, end):
        return False
    return line.text[word_at(line, at - 1).start : at] in _ESTIMATES


def is_used_as_number(line: Growing, number: Quantity) -> bool:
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
