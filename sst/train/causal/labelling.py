"""The teacher's translation of each sentence, and how much of it each prefix already supports."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, GenerationConfig

from sst import languages
from sst.models.llm import load_model
from sst.mt.causal.prompts import Prompts
from sst.mt.causal.tokens import CausalTokens
from sst.stable.labels import stable_lengths
from sst.stable.units import split_units
from sst.train.cache import Record, cached
from sst.train.causal.passes import answer_logits, padded
from sst.train.progress import progress

_BATCH, _PREFIXES_AT_ONCE = 32, 8
_TOKENS_EACH, _SPARE_TOKENS = 4, 12  # a teacher that writes more is not translating


@dataclass(frozen=True)
class Labelled:
    """As text, so that teacher and student need not share their tokens."""

    sentence: str
    translation: str
    stable: Sequence[int]  # characters of it, after 1, 2 … units of the sentence but not the last


class Teacher:
    def __init__(self, name: str, source: str, target: str, device: str) -> None:
        self._name, self._pair, self._device = name, (source, target), device
        self._tokens = CausalTokens(name)
        self._prompts = Prompts(self._tokens, "auto", source, target)
        self._vocabulary = self._tokens.vocabulary(target)

    @cached_property
    def _model(self) -> Any:
        """Not loaded at all if every label is in the cache."""
        model = load_model(AutoModelForCausalLM, self._name, None, self._device)
        # Its own may sample, or penalise.
        model.generation_config = GenerationConfig()  # type: ignore[no-untyped-call]
        return model

    def label(self, sentences: Sequence[str], cache: Path) -> list[Labelled]:
        """A sentence whose translation is empty or has no end is left out."""
        ordered, labelled = sorted(set(sentences), key=lambda text: (len(text), text)), []
        for start in progress(range(0, len(ordered), _BATCH), "labelling"):
            batch = ordered[start : start + _BATCH]
            key = "causal", self._name, self._prompts.prompt("", ()), self._pair, batch
            for row, record in cached(cache, key, partial(self._label, batch)).items():
                translation = record["translation"].tobytes().decode()
                labelled.append(Labelled(batch[row], translation, record["stable"].tolist()))
        return labelled

    @torch.inference_mode()
    def _label(self, sentences: Sequence[str]) -> dict[int, Record]:
        records = {}
        for row, final in enumerate(self._translate(sentences)):
            text = self._vocabulary.text(final)
            if translation := text.strip():
                lead = len(text) - len(text.lstrip())
                stable = np.array(self._stable(sentences[row], final), np.int32) - lead
                records[row] = {
                    "translation": np.frombuffer(translation.encode(), np.uint8),
                    "stable": stable.clip(0, len(translation)),
                }
        return records

    def _translate(self, sentences: Sequence[str]) -> list[list[int]]:
        inputs = padded(self._model, [self._prompts.prompt(text, ()) for text in sentences])
        longest = max(len(self._tokens.encode(text)) for text in sentences)
        last = {end: list[int]() for end in self._tokens.ends} | self._tokens.closers
        greedy = GenerationConfig(  # type: ignore[no-untyped-call]
            max_new_tokens=longest * _TOKENS_EACH + _SPARE_TOKENS,
            eos_token_id=list(last),
            pad_token_id=self._tokens.eos[0],
        )
        rows = self._model.generate(**inputs, generation_config=greedy)
        written = rows[:, inputs["input_ids"].shape[1] :].tolist()
        return [
            next((row[:i] + last[token] for i, token in enumerate(row) if token in last), [])
            for row in written
        ]

    def _stable(self, sentence: str, final: list[int]) -> list[int]:
        """One pass finds where a prefix's own translation would part from `final`."""
        units = split_units(sentence, languages.is_spaced(self._pair[0]))
        prompts = [self._prompts.prompt("".join(units[:n]), ()) for n in range(1, len(units))]
        partials = []
        for start in range(0, len(prompts), _PREFIXES_AT_ONCE):
            some = prompts[start : start + _PREFIXES_AT_ONCE]
            for logits in answer_logits(self._model, some, [final] * len(some)):
                chosen = logits.argmax(1).tolist()
                agreed = next((i for i, x in enumerate(final) if x != chosen[i]), len(final))
                partials.append(self._units(chosen[: agreed + 1]))
        whole = self._units(final)
        return [len("".join(whole[:count])) for count in stable_lengths(partials, whole)]

    def _units(self, tokens: Sequence[int]) -> list[str]:
        return split_units(self._vocabulary.text(tokens), languages.is_spaced(self._pair[1]))
