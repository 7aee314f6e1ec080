"""A line's numbers, glossary terms and names, as cues in spoken order."""

from collections import deque
from contextlib import suppress
from dataclasses import replace
from functools import cache

from sst.assist.names import NameReader, in_language
from sst.assist.numbers.chinese import ChineseNumbers
from sst.assist.numbers.quantity import Quantity, decimal, write
from sst.assist.numbers.spaced import SpacedNumbers
from sst.assist.terms import LineTerms, Match, Terms
from sst.assist.tokens import HAN_LANGUAGES, LinePrefix, UndecidedError, complete_end
from sst.events import Cue, CueKind
from sst.languages import is_spaced


def prepare(source: str, target: str) -> None:
    """Load the dictionaries of a pair, for which its first line would otherwise wait."""
    LineCues(0, source, target, Terms()).advance("Berlin 北京 2 km, a Rome.", closed=True)


class LineCues:
    """Numbers and terms are read side by side, and names in the gaps that they leave."""

    def __init__(self, line: int, source: str, target: str, terms: Terms) -> None:
        self._line, self._source, self._target = line, source, target
        self._numbers, self._names = NumberReader(source), NameReader(source)
        self._terms = LineTerms(terms, source, target)
        self._matches: deque[Match] = deque()

    def advance(self, text: str, closed: bool) -> list[Cue]:
        """The new cues, given all of the line so far in whole units."""
        end = len(text) if closed or is_spaced(self._source) else complete_end(text)
        self._numbers.advance(LinePrefix(text, end, closed))
        self._matches += self._terms.advance(text, closed)
        cues = []
        while item := self._take_settled():
            cues += self._names_in(LinePrefix(text, item.start, is_closed=True))
            self._names.skip_to(item.end)
            cues.append(self._cue_of(text, item))
        pending = [found[0].start for found in (self._numbers.found, self._matches) if found]
        free = min(self._numbers.decided, self._terms.undecided, *pending)
        return cues + self._names_in(LinePrefix(text, free, closed))

    def _take_settled(self) -> Quantity | Match | None:
        """The next number or term, once nothing that is still being read could overlap it."""
        numbers, matches = self._numbers.found, self._matches
        decided = min(self._numbers.decided, self._terms.undecided)
        while numbers and matches and _overlap(number := numbers[0], term := matches[0]):
            if term.start >= number.numeral_end:  # only its unit, which the target still shows
                numbers[0] = replace(number, end=number.numeral_end)
            elif term.start < number.start or (
                term.start == number.start and term.end >= number.numeral_end
            ):
                numbers.popleft()
            else:
                matches.popleft()  # "three billion" must not become "three"
        if numbers and (not matches or numbers[0].start < matches[0].start):
            return numbers.popleft() if numbers[0].end <= decided else None
        return matches.popleft() if matches and matches[0].end <= decided else None

    def _names_in(self, gap: LinePrefix) -> list[Cue]:
        names = [(at, gap.text[at:end]) for at, end in self._names.advance(gap)]
        return [
            self._cue("name", at, name, in_language(name, self._source, self._target))
            for at, name in names
        ]

    def _cue_of(self, text: str, item: Quantity | Match) -> Cue:
        said = text[item.start : item.end]
        if isinstance(item, Match):
            return self._cue("term", item.start, said, item.target)
        cue = self._cue("number", item.start, said, write(item, self._target))
        return replace(cue, value=f"{decimal(item.value):f}")

    def _cue(self, kind: CueKind, at: int, said: str, target: str) -> Cue:
        return Cue(line=self._line, kind=kind, source=said, target=target, lang=self._target, at=at)


@cache
def _rules_of(language: str) -> SpacedNumbers | ChineseNumbers:
    return ChineseNumbers(language) if language in HAN_LANGUAGES else SpacedNumbers(language)


class NumberReader:
    """Gives each number of a line as soon as no later word can change it."""

    def __init__(self, language: str) -> None:
        self._numbers = _rules_of(language)
        self.found: deque[Quantity] = deque()
        self.decided = 0  # no further number begins before this

    def advance(self, line: LinePrefix) -> None:
        with suppress(UndecidedError):
            while (token := line.token(self.decided)).text:
                self.decided = token.start
                reading = self._numbers.read(line, token)
                self.found += reading.quantities
                self.decided = max(reading.end, token.end)
            self.decided = line.end


def _overlap(number: Quantity, term: Match) -> bool:
    return number.start < term.end and term.start < number.end
