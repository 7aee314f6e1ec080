"""The committed tokens of one stream, and the policies by which they grow."""

import math
from collections.abc import Sequence

from sst.config import DecodingSettings
from sst.runtime.calls import Calls
from sst.stable.bias import bias_for
from sst.stable.decoder import AnyDecoder
from sst.stable.draft import Draft, write_draft
from sst.stable.guide import Guide
from sst.stable.labels import common_prefix
from sst.stable.units import Vocabulary, ends_in_punctuation

_MOST_EASED = -0.6  # below this, a token is more likely wrong than late


def eased(tau: float, ease: float) -> float:
    """τ, once the odds of waiting that it tolerates are multiplied by exp(`ease`). 1 stays 1."""
    if abs(tau) == 1:
        return tau
    return max(math.tanh(math.atanh(tau) - ease / 2), min(tau, _MOST_EASED))


class StablePrefix:
    def __init__(
        self, vocabulary: Vocabulary, settings: DecodingSettings, may_be_empty: bool = False
    ) -> None:
        """With `may_be_empty`, text never begins with doubtful tokens: they may be noise."""
        self._vocabulary, self._settings, self._may_be_empty = vocabulary, settings, may_be_empty
        self.tokens: list[int] = []
        self.tail: list[int] = []  # decoded at the last step, and not committed
        self.outlook: list[int] = []  # the tail, and a next token that only τ turned down
        self.suspects_noise = False  # if so, only a sure decoder may begin the text
        self.guide: Guide | None = None
        self._guess: list[int] = []
        self._phrases: Sequence[str] = ()

    def expect(self, phrases: Sequence[str]) -> None:
        """Prefer the rare words of these wherever the model finds them plausible."""
        if phrases is not self._phrases:
            self._phrases = phrases
            self.guide = bias_for(self._vocabulary, tuple(phrases)) if phrases else None

    def advance(
        self,
        decoder: AnyDecoder,
        budget: int,
        ease: float = 0.0,
        units_read: int | None = None,
        look_ahead: bool = False,
        trust_punctuation: bool = False,
    ) -> Calls[list[int]]:
        """Commit the whole units that the policy allows, and give their tokens.

        `ease` lowers τ, so that a token which stays doubtful cannot stall the stream.
        `look_ahead` decodes the tail to its end, for display.
        `trust_punctuation` lifts the rollback from a draft that ends in punctuation.
        """
        settings = self._settings
        floor = eased(settings.tau, ease) if settings.policy == "tau" else 0.0
        draft = yield from self._draft(decoder, self._guess, budget, floor, look_ahead)
        confident = draft.confident(floor)
        rollback = settings.rollback
        if trust_punctuation and ends_in_punctuation(
            self._vocabulary.text(draft.tokens[:confident])
        ):
            rollback = 0
        count = max(min(confident - rollback, self._allowed(draft, units_read)), 0)
        written = self.tokens + draft.tokens
        while count and not (
            draft.breaks[count]
            if count == confident
            else self._vocabulary.breaks_before(written, len(self.tokens) + count)
        ):
            count -= 1
        return self._commit(draft, count)

    def flush(self, decoder: AnyDecoder, budget: int) -> Calls[list[int]]:
        """The input is finished: commit everything that the model has left to write."""
        draft = yield from self._draft(decoder, self._guess, budget, None, True)
        while self.guide and self.guide.objects_to(self.tokens + draft.tokens):
            draft = yield from self._draft(decoder, draft.tokens, budget, None, True)
        return self._commit(draft, len(draft.tokens))

    def forget(self, count: int) -> None:
        """Stop forcing the first `count` tokens, whose input has been dropped."""
        del self.tokens[:count]

    def _draft(
        self,
        decoder: AnyDecoder,
        guess: Sequence[int],
        budget: int,
        floor: float | None,
        to_the_end: bool,
    ) -> Calls[Draft]:
        return write_draft(
            decoder, self._vocabulary, self.tokens, guess, budget, floor, to_the_end, self.guide
        )

    def _allowed(self, draft: Draft, units_read: int | None) -> int:
        if self._settings.policy == "agreement":
            return common_prefix(self.tail, draft.tokens)
        if self._settings.policy != "wait-k":
            return len(draft.tokens)
        pieces = self._vocabulary.pieces(self.tokens + draft.tokens)
        # Audio has no units to count, so there the hypothesis stands in for the source.
        units = len(pieces) if units_read is None else units_read + 1
        allowed = pieces[: max(units - self._settings.k, 0)]
        return allowed[-1].stop - len(self.tokens) if allowed else 0

    def _commit(self, draft: Draft, count: int) -> list[int]:
        if (
            self._may_be_empty
            and not self.tokens
            and draft.is_doubtful(count, not self.suspects_noise)
        ):
            count = 0
        committed, self.tail = draft.tokens[:count], draft.tokens[count:]
        self._guess = self.tail + draft.runner_up
        self.outlook = self._guess if draft.is_cut_short else self.tail
        self.tokens += committed
        return committed
