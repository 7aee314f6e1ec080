"""Greedy decoding after a forced prefix, with Δ at every token."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from sst.runtime.calls import Calls
from sst.stable.decoder import AnyDecoder, Prediction, Run
from sst.stable.guide import Guide, Place
from sst.stable.units import Vocabulary

_SURE_OF_BREAK = 0.6
_CLEAR_MARGIN = 0.5
_LONGEST_LOOP = 16  # tokens
_LOOP_ROUNDS, _LOOP_TOKENS = 3, 10  # a loop has at least this many of both
# Some tokenizers write 1,000,000,000,000 a digit at a time, which is no loop.
_PART_OF_A_NUMBER = re.compile(r"(?=.*\d)(?:[\d,.'’]+|[0\s]+)")
_LONGEST_NUMBER = 40  # tokens


@dataclass
class Draft:
    tokens: list[int] = field(default_factory=list)
    deltas: list[float] = field(default_factory=list)
    margins: list[float] = field(default_factory=list)  # Δ by the decoder's own EOS, with no gate
    # For each token, and for the end: whether a unit probably ends before it, whatever comes.
    breaks: list[bool] = field(default_factory=list)
    runner_up: list[int] = field(default_factory=list)  # the token that was turned down, if any
    text: str = ""
    is_cut_short: bool = False  # whether the decoder itself would have written the runner-up

    def confident(self, floor: float) -> int:
        """How many tokens come before the first whose Δ is below `floor`."""
        return next((i for i, delta in enumerate(self.deltas) if delta < floor), len(self.tokens))

    def is_doubtful(self, count: int, trusts_gate: bool = True) -> bool:
        """Whether neither the gate nor the decoder believes in the first `count` tokens."""
        is_vouched_for = trusts_gate and sum(self.deltas[:count]) >= 0
        return not is_vouched_for and sum(self.margins[:count]) < _CLEAR_MARGIN * count


def write_draft(
    decoder: AnyDecoder,
    vocabulary: Vocabulary,
    forced: Sequence[int],
    guess: Sequence[int],
    budget: int,
    floor: float | None,
    to_the_end: bool,
    guide: Guide | None = None,
) -> Calls[Draft]:
    """Goes on while Δ ≥ `floor` or, with `to_the_end`, while the model has words to write.

    `guess` only saves calls. `budget` bounds `forced` and the draft together.
    """
    draft, tokens = Draft(), list(forced)
    while True:
        run = yield from predictions_after(decoder, tokens, guess, max(budget - len(tokens), 0))
        for prediction, guessed in run:
            followers = vocabulary.followers(tokens)
            draft.breaks.append(
                followers is not None and (prediction.probs * followers).sum() >= _SURE_OF_BREAK
            )
            token, margin, is_possible = _best(prediction, vocabulary, tokens, not draft.tokens)
            delta = margin if prediction.wait is None else 1 - 2 * prediction.wait
            goes_on = (to_the_end and margin >= 0) or (floor is not None and delta >= floor)
            # A decoder that names only its likeliest tokens may have named none that can follow.
            goes_on = goes_on and is_possible and len(tokens) < budget
            steered: list[int] = []
            if guide:
                is_firm = goes_on and (floor is None or min([delta, *draft.deltas]) >= floor)
                place = Place(tokens, prediction, token, is_firm, bool(draft.tokens) or not forced)
                if steered := (yield from guide.steer(decoder, place)):
                    token = steered[0]
                    draft.breaks[-1] &= followers is not None and followers[token]
                    goes_on = (goes_on or floor is None) and len(tokens) < budget
            if not goes_on:
                draft.runner_up, draft.text = [token], vocabulary.text(draft.tokens)
                draft.is_cut_short = margin >= 0 and is_possible and len(tokens) < budget
                return draft
            written = (steered or vocabulary.closers.get(token, [token]))[: budget - len(tokens)]
            tokens += written
            draft.tokens += written
            draft.deltas += [delta] * len(written)
            draft.margins += [margin] * len(written)
            draft.breaks += [False] * (len(written) - 1)
            if token in vocabulary.closers:
                draft.breaks.append(vocabulary.followers(tokens) is not None)
                draft.text = vocabulary.text(draft.tokens)
                return draft
            if steered or token != guessed:
                break
        guess = ()


def predictions_after(
    decoder: AnyDecoder, tokens: Sequence[int], guess: Sequence[int], room: int
) -> Calls[Run]:
    """From either kind of decoder: at least one, and no more than `room` + 1 are needed."""
    if hasattr(decoder, "run"):  # `isinstance` is slow with a protocol
        return (yield from decoder.run(tuple(tokens), room + 1))
    predictions = yield from decoder.predict(tokens, guess[:room])
    return zip(predictions, [*guess[:room], None], strict=True)


def _best(
    prediction: Prediction, vocabulary: Vocabulary, tokens: Sequence[int], is_first: bool
) -> tuple[int, float, bool]:
    """The best token that may follow, its lead over the decoder's EOS, and if it has any chance."""
    probs = prediction.probs
    allowed = probs * vocabulary.openers(tokens) if is_first and tokens else probs.copy()
    allowed[vocabulary.unwritten] = allowed[looping(tokens, vocabulary)] = -1
    token = int(allowed.argmax())
    return token, float(allowed[token] - probs[vocabulary.ends].sum()), bool(allowed[token] > 0)


def looping(tokens: Sequence[int], vocabulary: Vocabulary) -> list[int]:
    """The tokens that would carry on a loop."""
    found = []
    for period in range(1, min(_LONGEST_LOOP, len(tokens) // _LOOP_ROUNDS) + 1):
        span = max(period * _LOOP_ROUNDS, _LOOP_TOKENS)
        if _repeats(tokens, period, span) and (
            not _PART_OF_A_NUMBER.fullmatch(vocabulary.text(tokens[-period:]))
            or _repeats(tokens, period, max(span, _LONGEST_NUMBER))
        ):
            found.append(tokens[-period])
    return found


def _repeats(tokens: Sequence[int], period: int, span: int) -> bool:
    return len(tokens) >= span and tokens[-span:-period] == tokens[period - span :]
