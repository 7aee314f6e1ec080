"""The output head of a decoder, with the learned gate that gives P(EOS) the meaning "wait".

The gate reads the decoder's state, how sure it is of the next token, and how close to the end of
the input so far its attention lies. The words themselves stay the base model's business.
"""

from collections.abc import Sequence

import numpy as np

from sst.runtime.ops import Array, Ops, T

CANDIDATES = 4
STATE_WIDTH = 32


def predict(ops: Ops[T], state: T, logits: T, focus: T, eos: int) -> dict[str, T]:
    """`probs` over the vocabulary and, if there is a gate, its input and the logit of waiting."""
    probs = ops.softmax(logits)
    if not ops.has("gate.out"):
        return {"probs": probs}
    signs = ops.sqrt(
        ops.concat([ops.largest(probs, CANDIDATES), ops.column(probs, eos), focus], -1)
    )
    return {"probs": probs, "state": state, "signs": signs, "wait": wait_logit(ops, state, signs)}


def wait_logit(ops: Ops[T], state: T, signs: T) -> T:
    both = ops.concat([ops.linear(state, "gate.state"), signs], -1)
    return ops.linear(ops.gelu(ops.linear(both, "gate.hidden")), "gate.out")


def distance_bins(lengths: Sequence[int], edges: Sequence[int]) -> Array:
    """For `Ops.pool`: input positions binned by their distance from the end of each input."""
    distance = np.asarray(lengths)[:, None] - 1 - np.arange(max(lengths))
    bins = np.digitize(distance, edges)[..., None] == np.arange(1, len(edges) + 1)
    return np.asarray(bins[:, None], np.float32)
