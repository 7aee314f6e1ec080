"""One completion request, in the HTTP dialects of vLLM and of llama.cpp's server."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from sst.errors import ModelError, OutageError
from sst.remote.connection import JsonClient


@dataclass(frozen=True)
class AudioPrompt:
    """The prompt of a Qwen3-ASR, as `qwen3_asr.jinja` lays it out."""

    context: str
    wav: str  # in base64
    prefix: str  # of the assistant's turn


@dataclass(frozen=True)
class CompletionRequest:
    """Asks for the greedy continuation of a prompt."""

    prompt: Sequence[int] | AudioPrompt
    max_tokens: int
    stops: Sequence[int]  # tokens that end the text: EOS first, then the commonest
    extra_s: float = 0  # on top of the time-out


class GeneratedToken(NamedTuple):
    token: int
    likeliest: Mapping[int, float]  # probabilities before any penalty, at temperature 1


class Dialect(Protocol):
    title: str

    def tokenize(self, text: str) -> list[int]: ...

    def run(self, request: CompletionRequest) -> list[GeneratedToken]:
        """The continuation, or at least its first token."""


# A checkpoint's own generation settings would otherwise apply.
_VLLM_GREEDY = {"temperature": 0, "repetition_penalty": 1.0, "return_tokens_as_token_ids": True}
_FILLER = -9999
# vLLM may limit the stop tokens, and a vocabulary has hundreds that hold a line break. Without one
# of them the server only writes on, and the client drops what follows it.
_MOST_STOPS = 32


class VllmDialect:
    title = "vLLM"

    def __init__(self, client: JsonClient, model: str) -> None:
        self._client, self._model = client, model

    def tokenize(self, text: str) -> list[int]:
        body = {"model": self._model, "prompt": text, "add_special_tokens": False}
        return list(self._client.ask("/tokenize", body)["tokens"])

    def run(self, request: CompletionRequest) -> list[GeneratedToken]:
        body = {"model": self._model, "max_tokens": request.max_tokens, **_VLLM_GREEDY}
        body["stop_token_ids"] = list(request.stops[:_MOST_STOPS])
        candidates = self._client.settings.candidates
        if isinstance(request.prompt, AudioPrompt):  # only the chat route takes audio and a prefix
            body |= _vllm_chat(request.prompt) | {"logprobs": True, "top_logprobs": candidates}
            return [
                _vllm_token(
                    at["token"], ((top["token"], top["logprob"]) for top in at["top_logprobs"])
                )
                for at in self._logprobs("/v1/chat/completions", body, request)["content"]
            ]
        body |= {"prompt": list(request.prompt), "logprobs": candidates}
        found = self._logprobs("/v1/completions", body, request)
        places = zip(found["tokens"], found["top_logprobs"], strict=True)
        return [_vllm_token(token, top.items()) for token, top in places]

    def _logprobs(self, path: str, body: dict[str, Any], request: CompletionRequest) -> Any:
        return self._client.ask(path, body, request.extra_s)["choices"][0]["logprobs"]


def _vllm_chat(speech: AudioPrompt) -> dict[str, Any]:
    audio = {"type": "input_audio", "input_audio": {"data": speech.wav, "format": "wav"}}
    messages = [{"role": "system", "content": speech.context}, {"role": "user", "content": [audio]}]
    if speech.prefix:
        messages.append({"role": "assistant", "content": speech.prefix})
    return {
        "messages": messages,
        "continue_final_message": bool(speech.prefix),
        "add_generation_prompt": not speech.prefix,
    }


def _vllm_token(token: str, top: Iterable[tuple[str, float]]) -> GeneratedToken:
    logprobs = {_vllm_id(name): logprob for name, logprob in top}
    if len(logprobs) <= 2 and logprobs.get(0) == _FILLER:
        # vLLM does this to a request that shares a batch with one for `logprob_token_ids`.
        raise OutageError("it left out the probabilities")
    return GeneratedToken(
        _vllm_id(token), {token: math.exp(logprob) for token, logprob in logprobs.items()}
    )


def _vllm_id(token: str) -> int:
    _, number = token.split("token_id:")
    return int(number)


_LLAMA_GREEDY = {"temperature": 0, "repeat_penalty": 1.0, "post_sampling_probs": False}
_LISTED = "completion_probabilities"
_CERTAIN = 1e4  # a bias that outweighs any logit


class LlamaDialect:
    title = "llama.cpp"

    def __init__(self, client: JsonClient, model: str) -> None:
        self._client, self._model = client, model

    def tokenize(self, text: str) -> list[int]:
        body = {"model": self._model, "content": text}
        return list(self._client.ask("/tokenize", body)["tokens"])

    def run(self, request: CompletionRequest) -> list[GeneratedToken]:
        prompt = request.prompt
        body = {
            "model": self._model,
            "prompt": self._audio_prompt(prompt)
            if isinstance(prompt, AudioPrompt)
            else list(prompt),
            "n_predict": request.max_tokens,
            "n_probs": self._client.settings.candidates,
            "return_tokens": True,
            **_LLAMA_GREEDY,
        }
        try:
            answer = self._client.ask("/completion", body, request.extra_s)
        except OutageError as error:
            if error.status != 500:  # which is also its answer when it writes invalid UTF-8
                raise
            likeliest = self._peek(body, request)
            return [GeneratedToken(max(likeliest, key=likeliest.__getitem__), likeliest)]
        return list(self._generated(answer, body, request))

    def _generated(
        self, answer: Mapping[str, Any], body: Mapping[str, Any], request: CompletionRequest
    ) -> Iterator[GeneratedToken]:
        """llama.cpp lists no probabilities for a token that ends in the middle of a character."""
        tokens, listed, is_inside = answer["tokens"], deque(answer.get(_LISTED, ())), False
        for index, token in enumerate(tokens):
            place = listed.popleft() if listed and listed[0]["id"] == token else None
            if place and not is_inside:  # inside, it may be that of the same byte one place on
                yield GeneratedToken(token, _llama_probs(place))
            elif not isinstance(request.prompt, AudioPrompt):
                there = {**body, "prompt": [*request.prompt, *tokens[:index]]}
                yield GeneratedToken(token, self._peek(there, request))
            elif is_inside:  # a prompt of text cannot stop there, and no model waits there
                yield GeneratedToken(token, {token: 1.0})
            elif index == 0:
                yield GeneratedToken(token, self._peek(body, request))
            else:
                return  # the next run begins here
            is_inside = place is None

    def _peek(self, body: Mapping[str, Any], request: CompletionRequest) -> dict[int, float]:
        """The first position's probabilities. Forcing EOS there changes none that is listed."""
        body = {**body, "n_predict": 1, "logit_bias": [[request.stops[0], _CERTAIN]]}
        return _llama_probs(self._client.ask("/completion", body, request.extra_s)[_LISTED][0])

    def _audio_prompt(self, speech: AudioPrompt) -> dict[str, Any]:
        # The marker is drawn anew whenever the server starts. It adds the audio's own tokens.
        properties = self._client.ask("/props")
        if not properties["modalities"]["audio"]:
            raise ModelError("the server at asr.remote.url takes no audio: give it --mmproj")
        text = (
            f"<|im_start|>system\n{speech.context}<|im_end|>\n"
            f"<|im_start|>user\n{properties['media_marker']}<|im_end|>\n"
            f"<|im_start|>assistant\n{speech.prefix}"
        )
        return {"prompt_string": text, "multimodal_data": [speech.wav]}


def _llama_probs(place: Mapping[str, Any]) -> dict[int, float]:
    return {int(top["id"]): math.exp(top["logprob"]) for top in place["top_logprobs"]}
