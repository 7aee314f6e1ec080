"""A causal translator on a server. Prompt and prefix are sent as ids, so none is read anew."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from sst.config import RemoteSettings
from sst.mt.causal.tokens import CausalTokens
from sst.remote.dialect import Question
from sst.remote.server import Server
from sst.runtime.calls import Calls
from sst.stable.decoder import Run


class RemoteBackend:
    def __init__(self, tokens: CausalTokens, settings: RemoteSettings) -> None:
        self._tokens, self._server = tokens, Server(settings, "mt", tokens.name)
        self._server.check(tokens.tokenizer, Question(tokens.encode("Hello"), 1, tokens.ends))
        self.title, self.window = self._server.title, self._server.window

    def begin(self) -> Callable[[Sequence[int]], "RemoteDecoder"]:
        return partial(RemoteDecoder, self._server, self._tokens)


@dataclass(frozen=True)
class RemoteDecoder:
    server: Server
    tokens: CausalTokens
    prompt: Sequence[int]

    def run(self, tokens: Sequence[int], most: int) -> Calls[Run]:
        question = Question([*self.prompt, *tokens], most, self.tokens.ends)
        return self.server.run(question, self.tokens.size)
