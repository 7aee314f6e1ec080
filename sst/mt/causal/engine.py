"""A causal model as the translator of one pair of languages, wherever it runs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from sst.config import Latency
from sst.errors import ModelError
from sst.models.adapter import Adapter
from sst.models.llm import chosen_adapter
from sst.mt.causal.prompts import Prompts
from sst.mt.causal.tokens import CausalTokens
from sst.mt.protocol import Exchange, Request
from sst.runtime.calls import Calls
from sst.stable.decoder import AnyDecoder

# Target tokens for each of the source's, and spare ones, while the line is open and once closed.
# One tokenizer may need several times as many for one script as for another.
_BUDGETS = {False: (3, 6), True: (6, 20)}
_UNKNOWN_WINDOW = 4096
# With no gate, Δ is P(best) − P(EOS), which is far from 1 wherever two words would both do.
_TAUS = {"low": 0.0, "balanced": 0.3, "high": 0.6}


class Backend(Protocol):
    title: str  # where the model runs; empty in process
    window: int | None  # tokens, if fewer fit there than the model could take

    def begin(self) -> Callable[[Sequence[int]], AnyDecoder]:
        """For one line: what makes a decoder of each of its prompts."""


class CausalEngine:
    def __init__(
        self, request: Request, tokens: CausalTokens, backend: Backend, adapter: Adapter | None
    ) -> None:
        self.source, self.target = request.source, request.target
        self.tokens, self.vocabulary = tokens, tokens.vocabulary(request.target)
        self.is_tuned = adapter is not None
        self.description = request.model + (f"+{adapter.fingerprint()}" if adapter else "")
        self.description += f" ({backend.title})" if backend.title else ""
        style = adapter.card.get("prompt", "auto") if adapter else request.settings.prompt
        self.prompts = Prompts(tokens, style, self.source, self.target)
        self._backend, self._context = backend, request.settings.context
        # Half for the prompt and half for the translation, so that neither can crowd the other out.
        self._room = (
            min(filter(None, [backend.window, tokens.window]), default=_UNKNOWN_WINDOW) // 2
        )
        self.ask("", [], True)  # a broken template fails now, and not in the middle of a talk

    def defaults(self, latency: Latency) -> Mapping[str, Any]:
        """What it needs in place of the preset's values."""
        if latency not in _TAUS:
            return {}
        return {"tau": _TAUS[latency]} if self.is_tuned else {"policy": "agreement"}

    def begin(self, earlier: Sequence[Exchange]) -> "CausalReader":
        shown = earlier[-self._context :] if self._context else ()
        return CausalReader(self, shown, self._backend.begin())

    def ask(
        self, text: str, earlier: Sequence[Exchange], closed: bool, terms: Sequence[Exchange] = ()
    ) -> tuple[list[int], int]:
        """A prompt with as many of the earlier lines as fit, and the budget for its answer."""
        # To an untuned model every input is a whole one.
        unfinished = self.is_tuned and not closed
        choices = [(earlier[first:], terms) for first in range(len(earlier) + 1)]
        for shown, listed in [*choices, ((), ())]:  # terms that do not fit are left to the guide
            prompt = self.prompts.prompt(text, shown, unfinished, listed)
            if len(prompt) <= self._room:
                each, spare = _BUDGETS[closed]
                spare += sum(len(self.tokens.encode(term.target)) for term in terms)
                return prompt, min(len(self.tokens.encode(text)) * each + spare, self._room - 1)
        raise ModelError(
            f"a line needs a context of {2 * len(prompt)} tokens, and {self.description} has "
            f"{2 * self._room}"
        )


class CausalReader:
    def __init__(
        self,
        engine: CausalEngine,
        earlier: Sequence[Exchange],
        decoder_of: Callable[[Sequence[int]], AnyDecoder],
    ) -> None:
        self._engine, self._earlier, self._decoder_of = engine, earlier, decoder_of
        self._terms: Sequence[Exchange] = ()

    def brief(self, terms: Sequence[Exchange]) -> None:
        self._terms = terms

    def read(self, text: str, closed: bool) -> Calls[tuple[AnyDecoder, int]]:
        yield from ()  # there is no encoder to run
        prompt, budget = self._engine.ask(text, self._earlier, closed, self._terms)
        return self._decoder_of(prompt), budget


def load(request: Request) -> CausalEngine:
    """With a server, `adapter` only says that the server's weights have it merged in."""
    settings, shared = request.settings, request.shared
    tokens, adapter = shared(CausalTokens, request.model), shared(chosen_adapter, settings.adapter)
    if adapter:
        adapter.check_pair(request.source, request.target, settings.adapter)
    backend: Backend
    if settings.remote.url:
        from sst.mt.causal.remote import RemoteBackend

        backend = shared(RemoteBackend, tokens, settings.remote)
    else:
        from sst.mt.causal.local import LocalBackend

        backend = shared(LocalBackend, request.model, settings.adapter, request.runtime)
    return CausalEngine(request, tokens, backend, adapter)
