"""The shared rule, for a model that may wait in the middle of a word."""

import re

from sst.config.asr import AsrSettings
from sst.stable.draft import Draft
from sst.stable.prefix import StablePrefix
from sst.stable.units import Vocabulary

# By whether the language has spaces. Where it has none, only Latin words and numbers can go on.
_MAY_GO_ON = {
    spaced: re.compile(r"(\w['’-]?|\d[.,])$", 0 if spaced else re.ASCII) for spaced in (True, False)
}


class CautiousPrefix(StablePrefix):
    """A wait does not end a word: "inter|" may become "international" at the next step."""

    def __init__(self, vocabulary: Vocabulary, settings: AsrSettings, spaced: bool) -> None:
        super().__init__(vocabulary, settings, may_be_empty=True)
        self._may_go_on = _MAY_GO_ON[spaced]

    def _allowed(self, draft: Draft, units_read: int | None) -> int:
        is_open = self._may_go_on.search(draft.text) is not None
        return min(super()._allowed(draft, units_read), len(draft.tokens) - is_open)
