"""What may overrule a model's choice of token, so that it writes a glossary's words."""

from collections.abc import Sequence
from typing import NamedTuple

from sst.runtime.calls import Calls
from sst.stable.decoder import AnyDecoder, Prediction


class Place(NamedTuple):
    """Where a draft is about to choose a token."""

    tokens: Sequence[int]  # all before it
    prediction: Prediction
    best: int  # the model's own choice
    is_firm: bool  # whether the model is sure enough of all this to commit it
    may_lengthen: bool  # not if the word before it has been committed


class Guide:
    def steer(self, decoder: AnyDecoder, place: Place) -> Calls[list[int]]:
        """The tokens to write here, or none to leave it to the model.

        A guide that has asked `decoder` must name tokens, so that the draft asks it afresh.
        """
        raise NotImplementedError

    def objects_to(self, tokens: Sequence[int]) -> bool:
        """Whether a finished text must be drafted again, which the guide then steers otherwise."""
        return False
