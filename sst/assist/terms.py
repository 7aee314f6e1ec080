"""A session's glossary at work: its terms, found in a line as the line grows."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from sst.assist.glossary import Glossary, spoken_forms

if TYPE_CHECKING:
    from sst.assist.terms_finder import Finder


class Match(NamedTuple):
    """The line from `start` to `end` is the glossary's `term`, in some form."""

    start: int
    end: int
    target: str
    term: str


@dataclass(frozen=True)
class _Edition:
    """A glossary and what is made from it, so that an edit replaces them all at once."""

    glossary: Glossary
    finders: dict[tuple[str, str], "Finder | None"] = field(default_factory=dict)
    phrases: dict[str, tuple[str, ...]] = field(default_factory=dict)


class Terms:
    def __init__(self, glossary: Glossary | None = None) -> None:
        self._edition = _Edition(glossary or Glossary())

    @property
    def glossary(self) -> Glossary:
        return self._edition.glossary

    def replace(self, glossary: Glossary) -> None:
        """From any thread. It counts from the next words on."""
        self._edition = _Edition(glossary)

    def finder(self, source: str, target: str) -> "Finder | None":
        """None if no entry has both languages."""
        edition = self._edition
        if (source, target) not in edition.finders:
            edition.finders[source, target] = _finder(edition.glossary, source, target)
        return edition.finders[source, target]

    def phrases(self, language: str) -> tuple[str, ...]:
        """What a recogniser should expect to hear. It is the same object until an edit."""
        edition = self._edition
        if language not in edition.phrases:
            terms = (term for entry in edition.glossary.entries for term in entry.get(language, ()))
            forms = (form for term in terms for form in spoken_forms(term))
            edition.phrases[language] = tuple(dict.fromkeys(forms))
        return edition.phrases[language]


def _finder(glossary: Glossary, source: str, target: str) -> "Finder | None":
    if not (pairs := glossary.pairs(source, target)):
        return None
    from sst.assist.terms_finder import Finder  # a session without terms loads no dictionary

    return Finder(pairs, source)


class LineTerms:
    """The terms of one line."""

    def __init__(self, terms: Terms, source: str, target: str) -> None:
        self._terms, self._pair = terms, (source, target)
        self.undecided = 0  # from here on, a term may still begin

    def advance(self, text: str, closed: bool) -> list[Match]:
        """The new matches, which are final, given all of the line so far in whole units."""
        finder = self._terms.finder(*self._pair)
        matches, self.undecided = (
            finder.find(text, closed, self.undecided) if finder else ([], len(text))
        )
        return matches
