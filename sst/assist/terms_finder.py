"""Finds one language's terms in a text, at a cost that does not depend on how many there are."""

from collections.abc import Iterable, Iterator, Sequence

from sst import languages
from sst.assist.terms import Match
from sst.assist.terms_forms import UNLIKE, Forms
from sst.assist.terms_words import (
    POSSESSIVE,
    Word,
    is_amid_a_word,
    without_spelt_end,
    wordings,
    words_of,
)

Pair = tuple[str, str]
_ROOT = 0
_HYPHENS = ("-", "‐", "‑")


class Finder:
    """A trie over the stems of the terms' words. A node is only a hash of the way to it."""

    def __init__(self, pairs: Iterable[Pair], language: str) -> None:
        self._forms, self._is_spaced = Forms(language), languages.is_spaced(language)
        self._inner: set[int] = set()
        self._ending: dict[int, list[Pair]] = {}
        for pair in pairs:
            for wording in wordings(pair[0]):
                node = _ROOT
                for word in wording:
                    self._inner.add(node)
                    node = hash((node, self._forms.key(word)))
                self._ending.setdefault(node, []).append(pair)

    def find(self, text: str, closed: bool = True, start: int = 0) -> tuple[list[Match], int]:
        """The final matches from `start` on, and where to start when there is more text.

        The term that begins first wins, then the longest, then the one most like what was said.
        """
        if not closed and not self._is_spaced:
            text = without_spelt_end(text)
        matches: list[Match] = []
        words, done = words_of(text, start), start
        for first, word in enumerate(words):
            if word.start < done or is_amid_a_word(text, word.start):
                continue
            ways = list(self._walk(text, words, first))
            if not closed and any(stop == len(words) and n in self._inner for stop, n, _ in ways):
                return matches, word.start
            candidates = (
                (stop, likeness, pair)
                for stop, node, said in ways
                for pair in self._ending.get(node, ())
                if not is_amid_a_word(text, words[stop - 1].end)
                and (likeness := self._likeness(said, pair[0]))
            )
            if best := max(candidates, key=lambda candidate: candidate[:2], default=None):
                stop, _, (term, target) = best
                done = _end_of(term, text, words[stop - 1].end)
                matches.append(Match(word.start, done, target, term))
        return matches, max(len(text), start)

    def _walk(
        self, text: str, words: Sequence[Word], first: int
    ) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        """Each way into the trie from word `first`: where it stops, its node and its words."""
        ahead: list[tuple[int, int, tuple[str, ...]]] = [(first, _ROOT, ())]
        while ahead:
            place, node, said = ahead.pop()
            for stop, word in _readings(text, words, place):
                for child in (hash((node, key)) for key in sorted(self._forms.keys(word))):
                    yield stop, child, (*said, word)
                    if child in self._inner and stop < len(words):
                        ahead.append((stop, child, (*said, word)))

    def _likeness(self, said: Sequence[str], term: str) -> int:
        """That of the least alike word."""
        best = UNLIKE
        for wording in wordings(term):
            if len(wording) == len(said):
                has_acronyms = len(wording) == 1 or not term.isupper()  # and is not just shouted
                pairs = zip(said, wording, strict=True)
                best = max(best, min(self._forms.likeness(*pair, has_acronyms) for pair in pairs))
        return best


def _readings(text: str, words: Sequence[Word], place: int) -> Iterator[tuple[int, str]]:
    """The word at `place`, and also "e-mail" as "email"."""
    word = words[place]
    yield place + 1, word.text
    if place + 1 < len(words) and text[word.end : words[place + 1].start] in _HYPHENS:
        yield place + 2, word.text + words[place + 1].text


def _end_of(term: str, text: str, end: int) -> int:
    """An "'s" is a part of the match only if the term has it too, as "Parkinson's" does."""
    spoken = POSSESSIVE.match(text, end)
    return spoken.end() if spoken and POSSESSIVE.match(term, max(len(term) - 2, 0)) else end
