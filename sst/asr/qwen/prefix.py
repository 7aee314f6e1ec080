"""The shared rule, for a model that may recite its context, or wait in the middle of a word."""

import re
from collections.abc import Sequence

from sst.asr.qwen.context import Context
from sst.config import AsrSettings
from sst.runtime.calls import Calls
from sst.stable.decoder import AnyDecoder
from sst.stable.draft import Draft
from sst.stable.prefix import StablePrefix
from sst.stable.units import Vocabulary

# By whether the language has spaces. Where it has none, only Latin words and numbers can go on.
_MAY_GO_ON = {
    spaced: re.compile(r"(\w['’-]?|\d[.,])$", 0 if spaced else re.ASCII) for spaced in (True, False)
}


class CheckedPrefix(StablePrefix):
    """A draft with a term that only the context can have put there gives way to one without."""

    # The terms that the decoder was told of, and a decoder of the same audio that was not.
    check: tuple[Context, AnyDecoder] | None = None
    # The told decoder may then be forced with words that it would not write, and stop early.
    _is_overruled = False

    def _draft(
        self,
        decoder: AnyDecoder,
        guess: Sequence[int],
        budget: int,
        floor: float | None,
        to_the_end: bool,
    ) -> Calls[Draft]:
        draft = yield from super()._draft(decoder, guess, budget, floor, to_the_end)
        if not self.check:
            return draft
        context, untold = self.check
        if self._is_overruled and not draft.tokens:
            return (yield from super()._draft(untold, guess, budget, floor, to_the_end))
        self._is_overruled = False
        if not context.is_in(draft.text):
            return draft
        other = yield from super()._draft(untold, draft.tokens, budget, floor, to_the_end)
        self._is_overruled = not context.is_borne_out(draft.text, other.text)
        return other if self._is_overruled else draft


class CautiousPrefix(CheckedPrefix):
    """A wait does not end a word: "inter|" may become "international" at the next step."""

    def __init__(self, vocabulary: Vocabulary, settings: AsrSettings, spaced: bool) -> None:
        super().__init__(vocabulary, settings, may_be_empty=True)
        self._may_go_on = _MAY_GO_ON[spaced]

    def _allowed(self, draft: Draft, units_read: int | None) -> int:
        is_open = self._may_go_on.search(draft.text) is not None
        return min(super()._allowed(draft, units_read), len(draft.tokens) - is_open)
