"""Names by their capitals, which is all that a language without a reader of its own gets."""

import re

from sst.assist.growing import Growing, Token, words
from sst.assist.names.places import places

TITLES = words("mr mrs ms dr prof st mt sen gov gen rev mme")  # their full stop ends no sentence
_PARTICLES = words("van von de der den del della da di du dos la le bin al el ibn &")
_BEGINS_SENTENCE = frozenset(".!?…:\"“„«»‘'(¿¡–—-。！？")
_CLITIC = re.compile(r"['’](?:s|ll|d|ve|re|m)$")
_MOST_WORDS = 8
_LONGEST_WORD = 64


class CapitalisedNames:
    def __init__(self, language: str) -> None:
        self.language = language

    def read(self, line: Growing, token: Token) -> tuple[int, bool]:
        """The end of the name or other word that begins with `token`, and which it is."""
        first = whole_word(line, token)
        if not (is_capitalised(first) and self.may_begin(line, first)):
            return (first if is_capitalised(token) else token).end, False
        name = [first]
        while len(name) < _MOST_WORDS and (word := self.next_word(line, name)):
            name.append(word)
        return (name[-1].end, True) if self.is_name(line, name) else (first.end, False)

    def trimmed(self, line: Growing, end: int) -> int:
        """Without the "'s" of "Obama's"."""
        clitic = _CLITIC.search(line.text, max(end - 3, 0), end)
        return clitic.start() if clitic else end

    def may_begin(self, line: Growing, word: Token) -> bool:
        return not begins_sentence(line, word) or self.is_evident(word)

    def may_continue(self, name: list[Token], word: Token) -> bool:
        return True

    def is_name(self, line: Growing, name: list[Token]) -> bool:
        return len(name) > 1 or len(bare(name[0]).rstrip(".")) > 1

    def links(self, name: list[Token]) -> frozenset[str]:
        """The small words that may stand between `name` and more of it."""
        return _PARTICLES

    def is_evident(self, word: Token) -> bool:
        """Whether it is a name wherever it stands: NATO, G7, iPhone, Kenya."""
        text = bare(word)
        parts = text.split("-")
        is_marked = any(part[1:] != part[1:].lower() for part in parts) and text != "OK"
        return is_marked or any(map(str.isdecimal, text)) or text in places(self.language)

    def next_word(self, line: Growing, name: list[Token]) -> Token | None:
        last = name[-1]
        if _CLITIC.search(last.text) and not self.is_common(last):
            return None
        token = line.token(last.end)
        for _ in range(2):  # "van der", "of the"
            if token.text in self.links(name):
                token = line.token(token.end)
        word = whole_word(line, token)
        return word if is_capitalised(word) and self.may_continue(name, word) else None

    def is_common(self, word: Token) -> bool:
        """Whether it is also an ordinary word."""
        return False


def whole_word(line: Growing, token: Token) -> Token:
    """With what is attached to it: COVID-19, Jean-Luc, AT&T, U.S., Dr."""
    if not token.text[:1].isalpha() or token.text.lower() == token.text.upper():
        return token
    last = token
    while last.end - token.start < _LONGEST_WORD and not token.text.islower():
        mark = line.character(last.end)
        is_initial = len(last.text) == 1 and last.text.isupper() and token.text != "I"
        is_initial &= not line.text.endswith("&", 0, last.start)  # the T of "AT&T."
        if mark.isdecimal() or (last.text[-1].isdecimal() and mark.isascii() and mark.isalpha()):
            last = line.token(last.end)
        elif mark in ("-", "&") or (mark == "." and (is_initial or last.key in TITLES)):
            part = line.token(last.end + 1)
            if part.start == last.end + 1 and (part.text[:1].isupper() or part.text.isdecimal()):
                last = part
            else:
                return _spanning(line, token.start, last.end + (mark == "."))
        else:
            break
    return _spanning(line, token.start, last.end)


def _spanning(line: Growing, start: int, end: int) -> Token:
    return Token(line.text[start:end], start, end)


def bare(word: Token) -> str:
    return _CLITIC.sub("", word.text)


def is_capitalised(word: Token) -> bool:
    return word.text != word.text.lower() and len(word.text) <= _LONGEST_WORD


def begins_sentence(line: Growing, word: Token) -> bool:
    before = line.before(word.start).text
    return not before or before in _BEGINS_SENTENCE
