"""Chinese has no capitals, so names come from jieba's tags. Latin letters are read as elsewhere."""

from sst.assist.growing import Growing, Token
from sst.assist.names.capitals import CapitalisedNames
from sst.assist.names.places import places
from sst.assist.segmenter import Word, is_han, is_word, segment

_CONTEXT = 3  # characters after a word, before it is taken as cut rightly
_LONGEST = 16
_PEOPLE = frozenset({"nr", "nrt", "nrfg"})
_DIVISIONS = ("市", "省", "州", "县")
_DOTS = ("·", "•", "・")  # between the parts of a foreign name


class ChineseNames(CapitalisedNames):
    def read(self, line: Growing, token: Token) -> tuple[int, bool]:
        if not is_han(token.text):
            return super().read(line, token)
        word = _first_word(line, token.start)
        end, is_name = word.end, _is_name(line.text[word.start : word.end], word.tag)
        while end - word.start < _LONGEST and line.character(end) in _DOTS:
            if not is_han(line.character(end + 1)):
                break
            end, is_name = _first_word(line, end + 1).end, True
        return end, is_name

    def may_begin(self, line: Growing, word: Token) -> bool:
        return self.is_evident(word) or bool(is_han(line.before(word.start).text))


def _first_word(line: Growing, start: int) -> Word:
    end = start + 1
    while True:
        is_last = end - start >= _LONGEST or not is_han(line.character(end))
        end += not is_last
        if is_last or end - start > _CONTEXT:
            word = segment(line.text, start, end, guess=True)[0]
            if is_last or end - word.end >= _CONTEXT:
                return word


def _is_name(text: str, tag: str) -> bool:
    """The dictionary tags many ordinary words of two characters as names, so those need more."""
    if text in places("zh") or (tag == "nt" and len(text) > 2):
        return True
    if tag == "ns":
        return len(text) > 2 or (len(text) == 2 and any(is_word(text + d) for d in _DIVISIONS))
    return tag in _PEOPLE and (len(text) > 2 or (len(text) == 2 and not is_word(text)))
