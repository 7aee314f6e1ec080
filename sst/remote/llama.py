"""llama.cpp's server."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from sst.errors import ModelError, OutageError
from sst.remote.connection import Connection
from sst.remote.dialect import Place, Question, Speech

_GREEDY = {"temperature": 0, "repeat_penalty": 1.0, "post_sampling_probs": False}
_LISTED = "completion_probabilities"
_CERTAIN = 1e4  # a bias that outweighs any logit


class Llama:
    title = "llama.cpp"

    def __init__(self, connection: Connection, model: str) -> None:
        self._connection, self._model = connection, model

    def tokenize(self, text: str) -> list[int]:
        body = {"model": self._model, "content": text}
        return list(self._connection.ask("/tokenize", body)["tokens"])

    def run(self, question: Question) -> list[Place]:
        prompt = question.prompt
        body = {
            "model": self._model,
            "prompt": self._spoken(prompt) if isinstance(prompt, Speech) else list(prompt),
            "n_predict": question.most,
            "n_probs": self._connection.settings.candidates,
            "return_tokens": True,
            **_GREEDY,
        }
        try:
            answer = self._connection.ask("/completion", body, question.extra_s)
        except OutageError as error:
            if error.status != 500:  # which is also its answer when it writes invalid UTF-8
                raise
            likeliest = self._peek(body, question)
            return [Place(max(likeliest, key=likeliest.__getitem__), likeliest)]
        return list(self._places(answer, body, question))

    def _places(
        self, answer: Mapping[str, Any], body: Mapping[str, Any], question: Question
    ) -> Iterator[Place]:
        """It lists no probabilities for a token that ends in the middle of a character."""
        tokens, listed, is_inside = answer["tokens"], deque(answer.get(_LISTED, ())), False
        for index, token in enumerate(tokens):
            place = listed.popleft() if listed and listed[0]["id"] == token else None
            if place and not is_inside:  # inside, it may be that of the same byte one place on
                yield Place(token, _likeliest(place))
            elif not isinstance(question.prompt, Speech):
                there = {**body, "prompt": [*question.prompt, *tokens[:index]]}
                yield Place(token, self._peek(there, question))
            elif is_inside:  # a prompt of text cannot stop there, and no model waits there
                yield Place(token, {token: 1.0})
            elif index == 0:
                yield Place(token, self._peek(body, question))
            else:
                return  # the next run begins here
            is_inside = place is None

    def _peek(self, body: Mapping[str, Any], question: Question) -> dict[int, float]:
        """The first place alone. It is made to write EOS, which changes no probability listed."""
        body = {**body, "n_predict": 1, "logit_bias": [[question.ends[0], _CERTAIN]]}
        return _likeliest(self._connection.ask("/completion", body, question.extra_s)[_LISTED][0])

    def _spoken(self, speech: Speech) -> dict[str, Any]:
        # The marker is drawn anew whenever the server starts. It adds the audio's own tokens.
        properties = self._connection.ask("/props")
        if not properties["modalities"]["audio"]:
            raise ModelError("the server at asr.remote.url takes no audio: give it --mmproj")
        text = (
            f"<|im_start|>system\n{speech.context}<|im_end|>\n"
            f"<|im_start|>user\n{properties['media_marker']}<|im_end|>\n"
            f"<|im_start|>assistant\n{speech.prefix}"
        )
        return {"prompt_string": text, "multimodal_data": [speech.wav]}


def _likeliest(place: Mapping[str, Any]) -> dict[int, float]:
    return {int(top["id"]): math.exp(top["logprob"]) for top in place["top_logprobs"]}
