"""The numbers of one line, each as soon as no later word can change it."""

from collections import deque
from contextlib import suppress
from functools import cache

from sst.assist.growing import Growing, UndecidedError
from sst.assist.numbers.chinese import ChineseNumbers
from sst.assist.numbers.quantity import Quantity
from sst.assist.numbers.spaced import SpacedNumbers
from sst.languages import is_spaced


@cache
def numbers_of(language: str) -> SpacedNumbers | ChineseNumbers:
    return SpacedNumbers(language) if is_spaced(language) else ChineseNumbers(language)


class NumberReader:
    def __init__(self, language: str) -> None:
        self._numbers = numbers_of(language)
        self.found: deque[Quantity] = deque()
        self.decided = 0  # no further number begins before this

    def advance(self, line: Growing) -> None:
        with suppress(UndecidedError):
            while (token := line.token(self.decided)).text:
                self.decided = token.start
                reading = self._numbers.read(line, token)
                self.found += reading.quantities
                self.decided = max(reading.end, token.end)
            self.decided = line.end
