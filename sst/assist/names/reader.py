"""The names of one line, each as soon as no later word can lengthen it."""

from contextlib import suppress
from functools import cache

from sst.assist.growing import Growing, UndecidedError
from sst.assist.names.capitals import CapitalisedNames
from sst.assist.names.chinese import ChineseNames
from sst.assist.names.english import EnglishNames
from sst.assist.names.german import GermanNames

_READERS = {"en": EnglishNames, "de": GermanNames, "zh": ChineseNames}


@cache
def _names_of(language: str) -> CapitalisedNames:
    return _READERS.get(language, CapitalisedNames)(language)


class NameReader:
    def __init__(self, language: str) -> None:
        self._names, self._decided = _names_of(language), 0

    def skip_to(self, at: int) -> None:
        self._decided = at

    def advance(self, line: Growing) -> list[tuple[int, int]]:
        """The start and end of each new name."""
        found = []
        with suppress(UndecidedError):
            while (token := line.token(self._decided)).text:
                self._decided, is_name = self._names.read(line, token)
                if is_name:
                    found.append((token.start, self._names.trimmed(line, self._decided)))
        return found
