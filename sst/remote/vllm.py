"""vLLM's OpenAI-compatible server."""

import math
from collections.abc import Iterable
from typing import Any

from sst.errors import OutageError
from sst.remote.connection import Connection
from sst.remote.dialect import Place, Question, Speech

# A checkpoint's own generation settings would otherwise apply.
_GREEDY = {"temperature": 0, "repetition_penalty": 1.0, "return_tokens_as_token_ids": True}
_FILLER = -9999


class Vllm:
    title = "vLLM"

    def __init__(self, connection: Connection, model: str) -> None:
        self._connection, self._model = connection, model

    def tokenize(self, text: str) -> list[int]:
        body = {"model": self._model, "prompt": text, "add_special_tokens": False}
        return list(self._connection.ask("/tokenize", body)["tokens"])

    def run(self, question: Question) -> list[Place]:
        body = {"model": self._model, "max_tokens": question.most, **_GREEDY}
        body["stop_token_ids"] = list(question.ends)
        candidates = self._connection.settings.candidates
        if isinstance(question.prompt, Speech):  # only the chat route takes audio and a prefix
            body |= _chat(question.prompt) | {"logprobs": True, "top_logprobs": candidates}
            return [
                _place(at["token"], ((top["token"], top["logprob"]) for top in at["top_logprobs"]))
                for at in self._logprobs("/v1/chat/completions", body, question)["content"]
            ]
        body |= {"prompt": list(question.prompt), "logprobs": candidates}
        found = self._logprobs("/v1/completions", body, question)
        places = zip(found["tokens"], found["top_logprobs"], strict=True)
        return [_place(token, top.items()) for token, top in places]

    def _logprobs(self, path: str, body: dict[str, Any], question: Question) -> Any:
        return self._connection.ask(path, body, question.extra_s)["choices"][0]["logprobs"]


def _chat(speech: Speech) -> dict[str, Any]:
    audio = {"type": "input_audio", "input_audio": {"data": speech.wav, "format": "wav"}}
    messages = [{"role": "system", "content": speech.context}, {"role": "user", "content": [audio]}]
    if speech.prefix:
        messages.append({"role": "assistant", "content": speech.prefix})
    return {
        "messages": messages,
        "continue_final_message": bool(speech.prefix),
        "add_generation_prompt": not speech.prefix,
    }


def _place(token: str, top: Iterable[tuple[str, float]]) -> Place:
    logprobs = {_id(name): logprob for name, logprob in top}
    if len(logprobs) <= 2 and logprobs.get(0) == _FILLER:
        # vLLM does this to a request that shares a batch with one for `logprob_token_ids`.
        raise OutageError("it left out the probabilities")
    return Place(_id(token), {token: math.exp(logprob) for token, logprob in logprobs.items()})


def _id(token: str) -> int:
    _, number = token.split("token_id:")
    return int(number)
