"""A causal translator in process, through transformers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from transformers import AutoModelForCausalLM, DynamicCache

from sst.errors import ModelError
from sst.models.llm import chosen_adapter, load_model
from sst.runtime.batching import Batcher
from sst.runtime.calls import Call, Calls
from sst.runtime.executor import Runtime
from sst.runtime.ops import Array
from sst.runtime.packed import Memory, Row, predict_rows
from sst.stable.decoder import Prediction
from sst.stable.labels import common_prefix

# Their attention and output are plain, so concurrent lines can share a pass. Others take turns.
_PACKED_TYPES = frozenset({"hunyuan_v1_dense", "llama", "qwen2", "qwen3"})
_ATTENTIONS = frozenset({"full_attention", "sliding_attention", "chunked_attention"})


@dataclass
class Kept:
    """What one line carries from pass to pass: its tokens, and their keys and values."""

    tokens: list[int] = field(default_factory=list)
    memory: Memory = field(default_factory=Memory)
    cache: Any = field(default_factory=DynamicCache)


@dataclass(frozen=True)
class Question:
    kept: Kept
    tokens: list[int]
    wanted: int  # predictions, from the last positions


class LocalBackend:
    title = ""
    window: int | None = None

    def __init__(self, name: str, adapter: str, runtime: Runtime) -> None:
        if runtime.threads:
            torch.set_num_threads(runtime.threads)
        self._model = load_model(
            AutoModelForCausalLM, name, chosen_adapter(adapter), runtime.device
        )
        config = self._model.config.get_text_config()
        layers = set(getattr(config, "layer_types", None) or ["full_attention"])
        if not layers <= _ATTENTIONS:
            raise ModelError(
                f"{name} has recurrent layers, which cannot step back over a guess. "
                "Run it on a server, and set mt.remote.url"
            )
        is_packed = config.model_type in _PACKED_TYPES and layers == {"full_attention"}
        self.batcher = Batcher(self._together if is_packed else self._in_turn)

    def begin(self) -> Callable[[Sequence[int]], "LocalDecoder"]:
        return partial(LocalDecoder, self.batcher, Kept())

    @torch.inference_mode()
    def _together(self, questions: Sequence[Question]) -> list[Array]:
        embed, rows = self._model.get_input_embeddings(), []
        for question in questions:
            past, new = self._move_on(question)
            rows.append(Row(question.kept.memory, past, embed(new), question.wanted))
        return predict_rows(self._model.model, self._model.lm_head, rows)

    @torch.inference_mode()
    def _in_turn(self, questions: Sequence[Question]) -> list[Array]:
        answers = []
        for question in questions:
            cache, (past, new) = question.kept.cache, self._move_on(question)
            if stale := cache.get_seq_length() - past:
                cache.crop(-stale)
            logits = self._model(new[None], cache=cache, logits_to_keep=question.wanted).logits
            answers.append(logits[0, -question.wanted :].float().softmax(-1).cpu().numpy())
        return answers

    def _move_on(self, question: Question) -> tuple[int, torch.Tensor]:
        """How many positions still hold, and the tokens that follow them."""
        tokens = question.tokens
        past = min(common_prefix(question.kept.tokens, tokens), len(tokens) - question.wanted)
        question.kept.tokens = tokens
        return past, torch.tensor(tokens[past:], device=self._model.device)


@dataclass(frozen=True)
class LocalDecoder:
    batcher: Batcher[Question, Array]
    kept: Kept
    prompt: Sequence[int]

    def predict(self, tokens: Sequence[int], guess: Sequence[int]) -> Calls[list[Prediction]]:
        question = Question(self.kept, [*self.prompt, *tokens, *guess], len(guess) + 1)
        return [Prediction(probs, None) for probs in (yield Call(self.batcher, question))]
