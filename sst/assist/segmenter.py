"""Chinese words and their parts of speech, from jieba's dictionary."""

import re
from typing import NamedTuple

from sst.assist.growing import HAN, Growing

is_han = re.compile(f"[{HAN}]").fullmatch
_LONGEST_IDIOM = 4  # of nearly all; each character more would delay every number


class Word(NamedTuple):
    start: int
    end: int
    tag: str


def segment(text: str, start: int, end: int, guess: bool = False) -> list[Word]:
    """With `guess`, characters that the dictionary leaves single may join as a new word."""
    import rjieba

    found = []
    for word, tag in rjieba.tag(text[start:end], guess):
        found.append(Word(start, start + len(word), tag))
        start += len(word)
    return found


def is_word(text: str) -> bool:
    import rjieba

    return rjieba._DEFAULT_JIEBA.has_word(text)  # a second Jieba() would hold a second dictionary


def word_at(line: Growing, at: int) -> Word:
    """The word that holds the character at `at`, judged from a fixed stretch around it."""
    start, end = at, at + 1
    while start > max(at - _LONGEST_IDIOM, 0) and is_han(line.text[start - 1]):
        start -= 1
    while end < at + _LONGEST_IDIOM and is_han(line.character(end)):
        end += 1
    return next(word for word in segment(line.text, start, end) if word.end > at)
