"""Two additions to the commit rule for Qwen3-ASR.

Given glossary terms in its prompt, the model may write one that nobody said, so such a draft is
checked against one made without the terms. And R2T2 may stop in the middle of a word.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from sst.asr.stream import SpeechPrefix
from sst.config import AsrSettings
from sst.runtime.calls import Calls
from sst.stable.decoder import AnyDecoder
from sst.stable.rule import Draft
from sst.stable.vocabulary import Vocabulary, split_units

MOST_CHARACTERS = 1000  # of terms; each window reads them anew
_BETWEEN = ", "
_LEAST_LIKENESS = 0.4  # "Kubernetes" and "Cooper Netties" have 0.6


class PromptTerms:
    """The glossary terms that go into the system turn: the first ones, as many as fit."""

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
        """Whether the draft has the first word of any term."""
        return not self._openers.isdisjoint(self._units(draft))

    def is_confirmed(self, draft: str, plain: str) -> bool:
        """Whether `plain`, drafted without the terms, has something like each term in `draft`."""
        ours, theirs = self._units(draft), self._units(plain)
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


# By whether the language has spaces. Where it has none, only Latin words and numbers can go on.
_MAY_GO_ON = {
    spaced: re.compile(r"(\w['’-]?|\d[.,])$", 0 if spaced else re.ASCII) for spaced in (True, False)
}


class CheckedPrefix(SpeechPrefix):
    """Rejects a draft whose term came only from the prompt, and uses one made without terms."""

    # The terms in the prompt, and a decoder of the same audio whose prompt has none.
    check: tuple[PromptTerms, AnyDecoder] | None = None
    # After a rejection, the forced words may make the decoder with terms stop early.
    _is_overruled = False

    def _draft(
        self,
        decoder: AnyDecoder,
        guess: Sequence[int],
        budget: int,
        tau: float | None,
        to_the_end: bool,
    ) -> Calls[Draft]:
        draft = yield from super()._draft(decoder, guess, budget, tau, to_the_end)
        if not self.check:
            return draft
        context, plain = self.check
        if self._is_overruled and not draft.tokens:
            return (yield from super()._draft(plain, guess, budget, tau, to_the_end))
        self._is_overruled = False
        if not context.is_in(draft.text):
            return draft
        other = yield from super()._draft(plain, draft.tokens, budget, tau, to_the_end)
        self._is_overruled = not context.is_confirmed(draft.text, other.text)
        return other if self._is_overruled else draft


class CautiousPrefix(CheckedPrefix):
    """Holds back a draft's last word: "inter|" may become "international" at the next step."""

    def __init__(self, vocabulary: Vocabulary, settings: AsrSettings, spaced: bool) -> None:
        super().__init__(vocabulary, settings)
        self._may_go_on = _MAY_GO_ON[spaced]

    def _allowed(self, draft: Draft, units_read: int | None) -> int:
        is_open = self._may_go_on.search(draft.text) is not None
        return min(super()._allowed(draft, units_read), len(draft.tokens) - is_open)
