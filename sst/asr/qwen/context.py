"""A glossary's terms in the system turn, and the check that the model is not just reciting them."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from sst.stable.units import split_units

MOST_CHARACTERS = 1000  # of terms; each window reads them anew
_BETWEEN = ", "
_LEAST_LIKENESS = 0.4  # "Kubernetes" and "Cooper Netties" have 0.6


class Context:
    """The first terms of a glossary, as many as fit."""

    def __init__(self, phrases: Sequence[str], spaced: bool) -> None:
        self.phrases, self._spaced = phrases, spaced
        listed, room = [], MOST_CHARACTERS + len(_BETWEEN)
        for phrase in phrases:
            if (room := room - len(phrase) - len(_BETWEEN)) < 0:
                break
            listed.append(phrase)
        self.text = _BETWEEN.join(listed)
        self._openers = {unit for phrase in listed for unit in self._units(phrase)[:1]}

    def is_in(self, draft: str) -> bool:
        """Whether a term may begin there."""
        return not self._openers.isdisjoint(self._units(draft))

    def is_borne_out(self, draft: str, untold: str) -> bool:
        """Whether the model, not told of the terms, hears something like each that `draft` has."""
        ours, theirs = self._units(draft), self._units(untold)
        return all(
            self._are_alike("".join(ours[first:stop]), "".join(theirs[start:end]))
            for _, first, stop, start, end in SequenceMatcher(None, ours, theirs).get_opcodes()
            if not self._openers.isdisjoint(ours[first:stop])
        )

    def _are_alike(self, ours: str, theirs: str) -> bool:
        if not self._spaced:  # characters that sound the same do not look it
            return 3 * len(theirs) >= 2 * len(ours)
        same = sum(x.size for x in SequenceMatcher(None, ours, theirs).get_matching_blocks())
        return same >= _LEAST_LIKENESS * len(ours)

    def _units(self, text: str) -> list[str]:
        units = split_units(text.casefold(), self._spaced)
        return [bare for unit in units if (bare := "".join(filter(str.isalnum, unit)))]
