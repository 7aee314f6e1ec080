"""Qwen3-ASR on a server. Run as a program, it prints the path of the chat template for vLLM."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from sst import remote
from sst.asr.qwen.tokens import QwenTokens
from sst.audio import SAMPLE_RATE, Samples
from sst.audio.resample import to_wav
from sst.config import RemoteSettings
from sst.errors import ModelError, ServerError
from sst.remote.dialects import AudioPrompt
from sst.remote.server import ModelServer, RemoteDecoder

TEMPLATE = Path(remote.__file__).with_name("qwen3_asr.jinja")


class RemoteBackend:
    def __init__(self, tokens: QwenTokens, settings: RemoteSettings) -> None:
        # No completion is needed past the end of a header.
        stops = list(dict.fromkeys([*tokens.eos, tokens.text_start, *tokens.ends]))
        self._tokens = tokens
        self._server = ModelServer(settings, "asr", tokens, len(tokens.spellings), stops)
        self.description = self._server.title
        silence = _wav(np.zeros(SAMPLE_RATE, np.float32))
        try:
            self._server.check(AudioPrompt("", silence, tokens.text(tokens.header("en"))))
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
    server: ModelServer
    tokens: QwenTokens
    context: str

    def hear(self, samples: Samples) -> RemoteDecoder:
        return RemoteDecoder(self.server, partial(self._prompt, _wav(samples)))

    def _prompt(self, wav: str, forced: Sequence[int]) -> AudioPrompt | None:
        """With audio, a server takes the forced tokens only as text, which it tokenizes again."""
        tokens = self.tokens
        # The only token without a spelling here is the one that ends the header.
        start = next((i + 1 for i, token in enumerate(forced) if not tokens.spellings[token]), 0)
        written = tokens.text(forced[start:])
        if written.endswith("\ufffd"):  # half a character, which text cannot hold
            return None
        return AudioPrompt(self.context, wav, tokens.text(forced[:start]) + tokens.as_text(written))


def _wav(samples: Samples) -> str:
    return base64.b64encode(to_wav(samples)).decode()


if __name__ == "__main__":
    print(TEMPLATE)
