"""Qwen3-ASR on a server. Run as a program, it prints the path of the chat template for vLLM."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sst import remote
from sst.audio import SAMPLE_RATE, Samples
from sst.audio.resample import to_wav
from sst.config import RemoteSettings
from sst.errors import ModelError, ServerError
from sst.remote.dialect import Question, Speech
from sst.remote.server import Server
from sst.runtime.calls import Calls
from sst.stable.decoder import Prediction, Run

if TYPE_CHECKING:
    from sst.asr.qwen.tokens import QwenTokens

TEMPLATE = Path(remote.__file__).with_name("qwen3_asr.jinja")


class RemoteBackend:
    def __init__(self, tokens: "QwenTokens", settings: RemoteSettings) -> None:
        self._tokens, self._server = tokens, Server(settings, "asr", tokens.name)
        self.description = self._server.title
        silence = _wav(np.zeros(SAMPLE_RATE, np.float32))
        trial = Speech("", silence, tokens.text(tokens.header("en")))
        try:
            self._server.check(tokens.tokenizer, Question(trial, 1, tokens.eos))
        except ServerError as error:
            if error.status != 400:
                raise
            raise ModelError(
                f"{error}. vLLM needs its `audio` extra, and --chat-template {TEMPLATE} "
                "--chat-template-content-format openai"
            ) from None

    def listen(self, context: str) -> "RemoteListener":
        return RemoteListener(self._server, self._tokens, self._tokens.as_text(context))


@dataclass(frozen=True)
class RemoteListener:
    server: Server
    tokens: "QwenTokens"
    context: str

    def hear(self, samples: Samples) -> "RemoteDecoder":
        return RemoteDecoder(self, _wav(samples))


@dataclass(frozen=True)
class RemoteDecoder:
    listener: RemoteListener
    wav: str

    def run(self, tokens: Sequence[int], most: int) -> Calls[Run]:
        """Beside audio a server takes only text, which it cuts into tokens anew."""
        known, size = self.listener.tokens, len(self.listener.tokens.spellings)
        # The only token without a spelling here is the one that ends the header.
        start = next((i + 1 for i, token in enumerate(tokens) if not known.spellings[token]), 0)
        written = known.text(tokens[start:])
        if written.endswith("\ufffd"):  # half a character, which text cannot hold
            return [(Prediction.among({}, size), None)]
        prefix = known.text(tokens[:start]) + known.as_text(written)
        ends = [*known.ends, known.header(None)[-1]]  # no run is needed past a header's end
        question = Question(Speech(self.listener.context, self.wav, prefix), most, ends)
        return (yield from self.listener.server.run(question, size))


def _wav(samples: Samples) -> str:
    return base64.b64encode(to_wav(samples)).decode()


if __name__ == "__main__":
    print(TEMPLATE)
