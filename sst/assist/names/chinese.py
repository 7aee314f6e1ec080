"""Chinese has no capitals, so names come from jieba's tags. Latin letters are read as elsewhere."""

from sst.assist.growing import Growing, Token
from sst.assist.names.capitals import CapitalisedNames
from sst.assist.names.places import places
from sst.assist.segmenter import Word, is_han, is_word, segment

_CONTEXT = 3  # characters after a word, before it is taken as cut rightly
_LONGEST = 16
_PEOPLE = frozenset({"nr", "nrt", "nrfg"})
_DIVISIONS = ("市", "省", "州", "县")
_HALVES = ("上半", "下半")  # the dictionary takes the half of a match for a place
_SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏"
    "吕丁任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫雷龙黎史陶贺毛郝顾龚邵万钱严"
    "武戴莫孔向汤习温鲁屠乔安易欧司诸"
)
# The characters in which foreign names are spelled by sound.
_SOUNDS = frozenset(
    "阿埃艾爱安昂奥巴拜班邦保鲍贝本比彼宾波伯博布查茨达戴黛丹道德登迪蒂丁杜顿多俄厄恩尔法范菲费芬"
    "夫弗福盖冈戈哥格根古圭哈海汉豪赫亨华霍基吉加贾杰捷金卡凯坎康考柯科克肯库奎拉莱赖兰朗劳勒雷蕾"
    "里利莉丽林琳隆卢鲁伦罗洛马玛迈麦曼梅门蒙米缪摩莫默姆穆纳娜奈内尼妮涅纽努诺欧帕潘佩彭皮珀普奇"
    "齐乔切琴琼丘瑞萨塞赛桑瑟森沙莎舍什施史舒斯丝苏索塔泰坦汤特提图托瓦万威韦维温文沃乌伍西希锡谢"
    "思肖辛休逊雅亚扬耶伊因尤约泽扎詹兹佐"
)
_DOTS = ("·", "•", "・")  # between the parts of a foreign name


class ChineseNames(CapitalisedNames):
    def read(self, line: Growing, token: Token) -> tuple[int, bool]:
        if not is_han(token.text):
            return super().read(line, token)
        word = _first_word(line, token.start)
        end, is_name = word.end, _is_name(line.text[word.start : word.end], word.tag)
        first = word.start
        if (sounded := _sounded_end(line, first)) > end and (is_name or end == token.end):
            is_name = is_name or sounded - first > 2
            end = sounded if is_name else end
        while end - first < _LONGEST and line.character(end) in _DOTS:
            if not is_han(line.character(end + 1)):
                break
            word, sounded = _first_word(line, end + 1), _sounded_end(line, end + 1)
            is_guess = not is_word(line.text[word.start : word.end])  # it may hold the next word
            end, is_name = (
                sounded if is_guess and sounded > end + 2 else max(sounded, word.end),
                True,
            )
        return end, is_name

    def may_begin(self, line: Growing, word: Token) -> bool:
        return self.is_evident(word) or bool(is_han(line.before(word.start).text))


def _sounded_end(line: Growing, start: int) -> int:
    """Of a foreign name, which the dictionary may lack. It leaves the 加 of 加入 to its word."""
    end = start
    while end - start < _LONGEST and line.character(end) in _SOUNDS:
        end += 1
    if end > start + 1 and is_han(after := line.character(end)):
        return end - is_word(line.text[end - 1] + after)
    return end


def _first_word(line: Growing, start: int) -> Word:
    end = start + 1
    while True:
        is_last = end - start >= _LONGEST or not is_han(line.character(end))
        end += not is_last
        if is_last or end - start > _CONTEXT:
            word = segment(line.text, start, end, guess=True)[0]
            if is_last or end - word.end >= _CONTEXT:
                return word


def _is_spelled_as_person(text: str) -> bool:
    return (text[0] in _SURNAMES and len(text) <= 3) or all(sound in _SOUNDS for sound in text)


def _is_name(text: str, tag: str) -> bool:
    """The dictionary tags many ordinary words of two characters as names, so those need more."""
    if text in places("zh") or (tag == "nt" and len(text) > 2):
        return True
    if text.endswith(("人", "语", "語")) or not (tag == "ns" or _is_spelled_as_person(text)):
        return False
    if text.startswith(_HALVES):
        return False
    if tag == "ns":
        return len(text) > 2 or (len(text) == 2 and any(is_word(text + d) for d in _DIVISIONS))
    return tag in _PEOPLE and (len(text) > 2 or (len(text) == 2 and not is_word(text)))
