"""Qwen3-ASR's text as it is shown, and the guard against its loops."""

import re

from sst.stable.units import is_punctuation, split_units

_HAN = "\u3400-\u4dbf\u4e00-\u9fff"
_HALF, _FULL = ",.!?;:()", "，。！？；：（）"
_HALF_AFTER_HAN = re.compile(f"(?<=[{_HAN}])[{re.escape(_HALF)}]")
_FULL_AFTER_LATIN = re.compile(f"(?<=[0-9A-Za-z\"'])[{_FULL}]")
_SPACE_AMID_HAN = re.compile(rf"(?<=[{_HAN}])\s+(?=[{_HAN}])")
_ENDS_IN_HAN = re.compile(rf"[{_HAN}]\W*$")
_COPIES, _LONGEST_PATTERN, _SHORTEST_LOOSE_PATTERN = 5, 50, 3
REMEMBERED = 256  # characters of committed text


def tidied(text: str, said: str, spaced: bool) -> str:
    """`text` as it should follow `said`: punctuation takes the width of the script before it."""
    before = said[-1:]
    text = before + text.replace("\ufffd", "").rstrip()
    text = _HALF_AFTER_HAN.sub(lambda mark: _FULL[_HALF.index(mark[0])], text)
    text = _FULL_AFTER_LATIN.sub(lambda mark: _HALF[_FULL.index(mark[0])], text)
    return (text if spaced else _SPACE_AMID_HAN.sub("", text))[len(before) :]


def split_words(text: str, spaced: bool) -> list[str]:
    """Units, each with the punctuation after it. One token may hold several, as "。我们" does."""
    words: list[str] = []
    for unit in split_units(text, spaced):
        if words and is_punctuation(unit):
            words[-1] += unit
        else:
            words.append(unit)
    return words


def ends_in_han(text: str) -> bool:
    return _ENDS_IN_HAN.search(text) is not None


def is_repeating(said: str) -> bool:
    """Whether it ends in five copies of something, exactly or but for case and punctuation."""
    bare = "".join(filter(str.isalnum, said.lower()))
    return _ends_in_copies(said, 1) or _ends_in_copies(bare, _SHORTEST_LOOSE_PATTERN)


def _ends_in_copies(text: str, shortest: int) -> bool:
    patterns = (text[-length:] for length in range(shortest, _LONGEST_PATTERN + 1))
    # A letter is needed, since "100000" and "....." are no loops.
    return any(text.endswith(x * _COPIES) and any(map(str.isalpha, x)) for x in patterns)
