"""One model on a server: finding it, checking it, and asking it for greedy runs."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from tokenizers import Tokenizer

from sst.config import RemoteSettings
from sst.errors import ConfigError, ModelError, OutageError, ServerError
from sst.remote.connection import Connection
from sst.remote.dialect import Dialect, Place, Question
from sst.remote.llama import Llama
from sst.remote.vllm import Vllm
from sst.runtime.calls import Calls, RemoteCall
from sst.stable.decoder import Prediction, Run

_log = logging.getLogger(__name__)

_WARM_UP_S = 120  # a server's first request may compile its kernels
_SAMPLE = "Good morning, everyone."


class Server:
    def __init__(self, settings: RemoteSettings, stage: str, model: str) -> None:
        """`stage` is `asr` or `mt`. `model` is that section's setting of the name."""
        self._connection = connection = Connection(settings, stage)
        self._stage, self._model = stage, model
        self._trial: Question | None = None
        with self._starting():
            listed = {str(entry["id"]): entry for entry in connection.ask("/v1/models")["data"]}
            name = self._choose(list(listed), model)
            is_llama = listed[name].get("owned_by") == "llamacpp"
            window = listed[name].get("max_model_len") or listed[name].get("meta", {}).get("n_ctx")
            self.window = int(window) if window else None  # tokens, of prompt and answer together
        self._dialect: Dialect = (Llama if is_llama else Vllm)(connection, name)
        self.title = self._dialect.title

    def check(self, tokenizer: Tokenizer, question: Question) -> None:
        """Tokens travel as ids, so another model's would come out as nonsense and not as errors."""
        with self._starting():
            try:
                theirs = self._dialect.tokenize(_SAMPLE)
            except ServerError as refusal:
                if refusal.status != 404:  # a router may pass on only the completions
                    raise
            else:
                if theirs != tokenizer.encode(_SAMPLE, add_special_tokens=False).ids:
                    raise ModelError(
                        f"the server at {self._stage}.remote.url does not run {self._model}: its "
                        f"tokens differ. Set {self._stage}.model to the model that it runs"
                    )
            self._run(replace(question, extra_s=_WARM_UP_S))
        self._trial = question

    def run(self, question: Question, size: int) -> Calls[Run]:
        """`size` is that of the vocabulary."""
        probe = partial(self._run, self._trial or question)
        places = yield RemoteCall(self._run, question, self._connection.settings, probe)
        if places is None:
            return [(Prediction.among({}, size), None)]  # which ends the draft where it stands
        return ((Prediction.among(place.likeliest, size), place.token) for place in places)

    def _run(self, question: Question) -> list[Place]:
        with self._connection.reading():
            first, *others = self._dialect.run(question)
        return [first, *others]

    def _choose(self, names: Sequence[str], model: str) -> str:
        wanted = self._connection.settings.model
        if (wanted or model) in names:
            return wanted or model
        if len(names) == 1 and not wanted:
            return names[0]
        raise ConfigError(
            f"set {self._stage}.remote.model to one of the server's models: {', '.join(names)}"
        )

    @contextmanager
    def _starting(self) -> Iterator[None]:
        """A server that has never answered is more likely misnamed than down."""
        try:
            with self._connection.reading():
                yield
        except OutageError as error:
            # The address goes only to the log, since the error may end up before viewers.
            _log.warning("%s.remote.url is %s", self._stage, self._connection.settings.url)
            raise ModelError(
                f"the server at {self._stage}.remote.url is not answering ({error}). "
                "Start it first, or check the address"
            ) from None
