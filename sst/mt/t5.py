"""T5 for one pair of languages, loaded once and shared by every line."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

from sst.config import Latency
from sst.models.adapter import Merged, find_adapter
from sst.models.t5 import T5Model
from sst.mt.protocol import Exchange, Request
from sst.runtime.calls import Call, Calls
from sst.runtime.executor import Runtime
from sst.runtime.ops import Precision
from sst.stable.decoder import Decoder

PRECISION: Precision = "int8-blocks"
# Target tokens for each of the source's, and spare ones, while the line is open and once closed.
_BUDGETS = {False: (2.0, 3), True: (2.5, 10)}


class T5Engine:
    def __init__(
        self, model: str, adapter: str, source: str, target: str, runtime: Runtime
    ) -> None:
        self.source, self.target = source, target
        self._model = T5Model(model)
        self.vocabulary = self._model.vocabulary(target)
        base, network = self._model.checkpoint, self._model.network
        found = find_adapter(adapter, base, f"{Path(model).name}-{source}-{target}")
        if found:
            found.check_pair(source, target, adapter)
        self.is_tuned = found is not None
        self.description = f"{model}+{found.fingerprint()}" if found else model
        halves = network.encode, network.decode
        self._encode, self._decode = runtime.programs(Merged(base, found), PRECISION, *halves)
        self._task_length = len(self._model.source_tokens("", source, target, closed=False))

    def defaults(self, latency: Latency) -> Mapping[str, Any]:
        return {}  # the presets were made for it

    def begin(self, earlier: Sequence[Exchange]) -> Self:
        return self

    def read(self, text: str, closed: bool) -> Calls[tuple[Decoder, int]]:
        """A decoder for the line so far, and the most tokens that its translation may have."""
        model = self._model
        # To an untuned model every input is a whole one.
        tokens = model.source_tokens(text, self.source, self.target, closed or not self.is_tuned)
        memory = yield Call(self._encode, model.encoder_inputs([tokens]))
        inputs_for = partial(model.decoder_inputs, lengths=[len(tokens)])
        decoder = Decoder(self._decode, inputs_for, memory, model.empty_caches(1), [model.start])
        each, spare = _BUDGETS[closed]
        return decoder, round((len(tokens) - self._task_length) * each) + spare


def load(request: Request) -> T5Engine:
    return request.shared(
        T5Engine,
        request.model,
        request.settings.adapter,
        request.source,
        request.target,
        request.runtime,
    )
