"""One pair of languages on a CTranslate2 model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from sst import languages
from sst.config import Latency
from sst.errors import ModelError
from sst.models.hub import model_type
from sst.mt.ct2.model import Ct2Model, Job
from sst.mt.ct2.tasks import TASKS, Task
from sst.mt.protocol import Exchange, Request
from sst.runtime.calls import Call, Calls
from sst.stable.decoder import Run

_TOKENS_EACH, _SPARE_TOKENS = 3, 10  # in the translation, for those of the source
# Longer steps cost less, and two drafts that agree across more new words are right more often.
_WORDS_IN_A_STEP = {"low": 1, "balanced": 2, "high": 4}
_THREADS_BESIDE_A_GPU = 4


@dataclass(frozen=True)
class _Decoder:
    """CTranslate2 keeps nothing between calls, so each one goes through the prefix again."""

    model: Ct2Model
    task: Task
    source: Sequence[str]

    def run(self, tokens: Sequence[int], most: int) -> Calls[Run]:
        prefix = [*self.task.target, *(self.model.pieces[token] for token in tokens)]
        run: Run = yield Call(self.model.run, Job([*self.task.source, *self.source], prefix, most))
        return run


class Ct2Engine:
    is_tuned = False

    def __init__(self, request: Request) -> None:
        name, kind = request.model, model_type(request.model)
        if kind not in TASKS:
            raise ModelError(f"{name} is a {kind} model, and CTranslate2 runs {', '.join(TASKS)}")
        if request.settings.adapter not in ("auto", "none"):
            raise ModelError(f"{name} runs on CTranslate2, which takes no adapter (mt.adapter)")
        self.source, self.target, self.description = request.source, request.target, name
        threads = request.runtime.threads or _THREADS_BESIDE_A_GPU
        self._model = request.shared(Ct2Model, name, threads)
        self._task = TASKS[kind](self._model, self.source, self.target)
        self.vocabulary = request.shared(self._model.vocabulary, languages.is_spaced(self.target))

    def defaults(self, latency: Latency) -> Mapping[str, Any]:
        units_in_a_word = 1 if languages.is_spaced(self.source) else 2
        return {"policy": "agreement", "step": _WORDS_IN_A_STEP.get(latency, 1) * units_in_a_word}

    def begin(self, earlier: Sequence[Exchange]) -> Self:
        return self

    def read(self, text: str, closed: bool) -> Calls[tuple[_Decoder, int]]:
        yield from ()  # the encoder runs in the decoder's call
        source = self._model.split(text)
        room = self._model.positions - len(self._task.target) - 1
        budget = min(len(source) * _TOKENS_EACH + _SPARE_TOKENS, room)
        return _Decoder(self._model, self._task, source), budget


load = Ct2Engine
