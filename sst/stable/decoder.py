"""A model's decoder over one fixed input, keeping its caches between calls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sst.nn.calls import Call, Calls, Program
from sst.nn.ops import Array
from sst.stable.labels import common_prefix


@dataclass(frozen=True, slots=True)
class Prediction:
    probs: Array
    wait: float | None  # the gate's P(EOS); None for a model without one


class Decoder:
    def __init__(
        self,
        program: Program,
        inputs_for: Callable[[Array, int], Mapping[str, Array]],
        memory: Mapping[str, Array],
        empty_caches: Mapping[str, Array],
        prompt: Sequence[int],
        watch: Callable[[Mapping[str, Array]], Array] | None = None,
    ) -> None:
        """`watch` takes something `[batch, tokens, …]` from each call's outputs, for `watched`."""
        self._program, self._inputs_for, self._memory = program, inputs_for, memory
        self._caches, self._prompt, self._watch = empty_caches, prompt, watch
        self._seen: list[int] = []
        self._watched: list[Array] = []

    def predict(self, tokens: Sequence[int], guess: Sequence[int]) -> Calls[list[Prediction]]:
        """What follows `tokens`, and then each token of `guess`, from one parallel pass."""
        wanted = [*self._prompt, *tokens, *guess]
        past = min(common_prefix(self._seen, wanted), len(wanted) - len(guess) - 1)
        inputs = {**self._memory, **self._inputs_for(np.array(wanted[past:])[:, None], past)}
        inputs |= {name: cache[:past] for name, cache in self._caches.items()}
        inputs["rows"] = np.arange(len(wanted) - past)[-len(guess) - 1 :]
        outputs = yield Call(self._program, inputs)
        self._seen, self._caches = wanted, {name: outputs[name] for name in self._caches}
        if self._watch:
            self._watched[past:] = self._watch(outputs)[0]
        if "wait" not in outputs:
            return [Prediction(probs, None) for probs in outputs["probs"]]
        waits = (1 + np.tanh(outputs["wait"][:, 0] / 2)) / 2
        return list(map(Prediction, outputs["probs"], waits.tolist()))

    def watched(self, count: int) -> Array:
        """What was seen as each of the first `count` tokens was predicted."""
        return np.array(self._watched[len(self._prompt) - 1 :][:count])
