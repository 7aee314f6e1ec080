"""The rule that the recogniser and the translator share.

A model decodes with its committed tokens forced, and commits more of them while

    Δ = P(best token other than EOS) − P(EOS) ≥ τ

EOS means "wait for more input". Committed tokens never change. This file has Δ, the draft that
it stops, the five policies that say how much of a draft to commit, and the committed prefix.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from sst.config import DecodingSettings
from sst.runtime.calls import Calls
from sst.stable.decoder import AnyDecoder, common_prefix
from sst.stable.search import Candidate, GreedySearch, Search
from sst.stable.vocabulary import Vocabulary, ends_in_punctuation

_LOWEST_EASED_TAU = -0.6  # below this, a token is more likely wrong than late


def delta(candidate: Candidate) -> float:
    """Δ. A tuned model's gate gives P(EOS), and all the rest goes to its best token."""
    if candidate.p_wait is None:
        return candidate.p_best - candidate.p_eos
    return 1 - 2 * candidate.p_wait


def eased(tau: float, ease: float) -> float:
    """τ, after the odds of waiting that it accepts are multiplied by exp(`ease`). 1 stays 1."""
    if abs(tau) == 1:
        return tau
    return max(math.tanh(math.atanh(tau) - ease / 2), min(tau, _LOWEST_EASED_TAU))


@dataclass
class Draft:
    """What the model would write after the forced tokens. Each list has an entry a token."""

    tau: float | None  # None if the input is finished, so that there is nothing to wait for
    to_the_end: bool  # whether it goes on past Δ < τ, until the decoder's own EOS
    room: int  # the most tokens that it may have
    tokens: list[int] = field(default_factory=list)
    deltas: list[float] = field(default_factory=list)
    margins: list[float] = field(default_factory=list)  # Δ without the gate
    # Whether a unit probably ends before each token. One more entry is for the end.
    breaks: list[bool] = field(default_factory=list)
    rejected: Candidate | None = None  # the one at which it stopped
    text: str = ""

    @property
    def confident(self) -> int:
        """How many tokens come before the first whose Δ is below τ."""
        doubts = (i for i, x in enumerate(self.deltas) if self.tau is not None and x < self.tau)
        return next(doubts, len(self.tokens))

    @property
    def is_cut_short(self) -> bool:
        """Whether only τ stopped it, and the decoder itself would have gone on."""
        return bool(self.rejected and self.rejected.is_wanted and self._has_room(self.rejected))

    def accepts(self, candidate: Candidate) -> bool:
        if self.tau is None and candidate.is_steered:
            return len(self.tokens) < self.room
        is_confident = self.tau is not None and delta(candidate) >= self.tau
        is_written = is_confident or (self.to_the_end and candidate.is_wanted)
        return is_written and self._has_room(candidate)

    def would_commit(self, candidate: Candidate) -> bool:
        """Whether the candidate and every token before it pass τ."""
        passes = self.tau is None or min([delta(candidate), *self.deltas]) >= self.tau
        return passes and self.accepts(candidate)

    def _has_room(self, candidate: Candidate) -> bool:
        # A decoder that names only its likeliest tokens may have named none that can follow.
        return candidate.p_best > 0 and len(self.tokens) < self.room


def write_draft(search: Search, tau: float | None, to_the_end: bool) -> Calls[Draft]:
    """Decode while Δ ≥ τ or, with `to_the_end`, while the model has words to write."""
    draft = Draft(tau, to_the_end, search.room)
    while True:
        candidate = yield from search.propose(draft.tokens, draft.would_commit)
        draft.breaks.append(candidate.follows_break)
        if not draft.accepts(candidate):
            draft.rejected = candidate
            break
        written = candidate.tokens[: draft.room - len(draft.tokens)]
        draft.tokens += written
        draft.deltas += [delta(candidate)] * len(written)
        draft.margins += [candidate.margin] * len(written)
        draft.breaks += [False] * (len(written) - 1)
        if candidate.is_last:
            draft.breaks.append(search.ends_on_unit(draft.tokens))
            break
    draft.text = search.vocabulary.text(draft.tokens)
    return draft


def greedy_draft(
    decoder: AnyDecoder,
    vocabulary: Vocabulary,
    forced: Sequence[int],
    guess: Sequence[int],
    budget: int,
    tau: float | None = None,
) -> Calls[Draft]:
    """A draft outside any stream: to the model's end or, with `tau`, while Δ ≥ τ."""
    search = GreedySearch(decoder, vocabulary, forced, guess, max(budget - len(forced), 0))
    return write_draft(search, tau, to_the_end=tau is None)


@dataclass(frozen=True)
class Policy:
    """Says how many tokens of a draft may be committed."""

    settings: DecodingSettings

    def threshold(self, ease: float) -> float:
        """The Δ below which a draft stops. At 0, that is where EOS becomes the best token."""
        return 0.0

    def allows(self, prefix: "StablePrefix", draft: Draft, units_read: int | None) -> int:
        return len(draft.tokens)


class Tau(Policy):
    """Commit while Δ ≥ τ. Only a tuned model knows when to wait."""

    def threshold(self, ease: float) -> float:
        return eased(self.settings.tau, ease)


class Suffix(Policy):
    """Commit the model's whole draft, but for its last `rollback` tokens."""


class Agreement(Policy):
    """Local agreement: commit what two successive drafts have in common."""

    def allows(self, prefix: "StablePrefix", draft: Draft, units_read: int | None) -> int:
        return common_prefix(prefix.tail, draft.tokens)


class WaitK(Policy):
    """Stay `k` units behind the source."""

    def allows(self, prefix: "StablePrefix", draft: Draft, units_read: int | None) -> int:
        pieces = prefix.vocabulary.pieces(prefix.tokens + draft.tokens)
        # Audio has no units to count, so there the draft stands in for the source.
        units = len(pieces) if units_read is None else units_read + 1
        allowed = pieces[: max(units - self.settings.k, 0)]
        return allowed[-1].stop - len(prefix.tokens) if allowed else 0


class Offline(Policy):
    """Wait for the end of the input. A stream takes a step only when its window is full."""


POLICIES: dict[str, type[Policy]] = {
    "tau": Tau,
    "suffix": Suffix,
    "agreement": Agreement,
    "wait-k": WaitK,
    "offline": Offline,
}


class StablePrefix:
    """The committed tokens of one stream. They only ever grow."""

    def __init__(self, vocabulary: Vocabulary, settings: DecodingSettings) -> None:
        self.vocabulary, self.policy = vocabulary, POLICIES[settings.policy](settings)
        self.tokens: list[int] = []
        self.tail: list[int] = []  # drafted at the last step, and not committed
        self.tentative: list[int] = []  # the tail, and a next token that only τ turned down
        self._guess: list[int] = []

    def advance(
        self,
        decoder: AnyDecoder,
        budget: int,
        ease: float = 0.0,
        units_read: int | None = None,
        look_ahead: bool = False,
        trust_punctuation: bool = False,
    ) -> Calls[list[int]]:
        """Commit the whole units that the policy allows, and return their tokens.

        `budget` is the most tokens that the whole text may have.
        `ease` lowers τ, so that a token which stays doubtful cannot stall the stream.
        `look_ahead` drafts the tail to its end, for display.
        `trust_punctuation` lifts the rollback from a draft that ends in punctuation.
        """
        tau = self.policy.threshold(ease)
        draft = yield from self._draft(decoder, self._guess, budget, tau, look_ahead)
        confident, rollback = draft.confident, self.policy.settings.rollback
        if trust_punctuation and ends_in_punctuation(
            self.vocabulary.text(draft.tokens[:confident])
        ):
            rollback = 0
        count = max(min(confident - rollback, self._allowed(draft, units_read)), 0)
        while count and not self._is_whole(draft, count):
            count -= 1
        return self._commit(draft, count)

    def flush(self, decoder: AnyDecoder, budget: int) -> Calls[list[int]]:
        """The input is finished: commit everything that the model has left to write."""
        draft = yield from self._draft(decoder, self._guess, budget, None, True)
        return self._commit(draft, len(draft.tokens))

    def forget(self, count: int) -> None:
        """Stop forcing the first `count` tokens, whose input has been dropped."""
        del self.tokens[:count]

    def _search(self, decoder: AnyDecoder, guess: Sequence[int], room: int) -> Search:
        return GreedySearch(decoder, self.vocabulary, self.tokens, guess, room)

    def _draft(
        self,
        decoder: AnyDecoder,
        guess: Sequence[int],
        budget: int,
        tau: float | None,
        to_the_end: bool,
    ) -> Calls[Draft]:
        room = max(budget - len(self.tokens), 0)
        return write_draft(self._search(decoder, guess, room), tau, to_the_end)

    def _allowed(self, draft: Draft, units_read: int | None) -> int:
        return self.policy.allows(self, draft, units_read)

    def _is_whole(self, draft: Draft, count: int) -> bool:
        """Whether the first `count` tokens of the draft end on a whole unit."""
        if count == draft.confident:
            return draft.breaks[count]
        return self.vocabulary.breaks_before(self.tokens + draft.tokens, len(self.tokens) + count)

    def _commit(self, draft: Draft, count: int) -> list[int]:
        committed, self.tail = draft.tokens[:count], draft.tokens[count:]
        self._guess = self.tail + ([draft.rejected.token] if draft.rejected else [])
        self.tentative = self._guess if draft.is_cut_short else self.tail
        self.tokens += committed
        return committed


def stable_lengths(partials: Iterable[Sequence[object]], final: Sequence[object]) -> list[int]:
    """The training label: how much of `final` each of ever longer inputs has settled for good."""
    return list(accumulate((common_prefix(partial, final) for partial in partials), max))
