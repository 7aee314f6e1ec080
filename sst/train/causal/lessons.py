"""Batches for a causal translator: a prefix of a sentence, its stable translation, then EOS."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from sst import languages
from sst.mt.causal.prompts import Prompts
from sst.mt.protocol import Exchange
from sst.stable.units import ends_in_punctuation, split_units
from sst.train.causal.labelling import Labelled
from sst.train.causal.passes import answer_logits
from sst.train.loop import Lesson
from sst.train.pretrained import lesson
from sst.train.recipe import MtRecipe

_BATCH = 8
_CONTEXT_LINES = (0, 0, 1, 2)  # one is drawn for each batch, whose rows are then alike in length
_UNPUNCTUATED_SHARE = 0.3


@dataclass(frozen=True)
class Lessons:
    model: Any
    prompts: Prompts
    ends: Sequence[int]
    recipe: MtRecipe

    def of(self, data: Sequence[Labelled], offset: int) -> Iterator[Lesson]:
        rng = random.Random(self.recipe.seed + offset)
        while True:
            lines = rng.choice(_CONTEXT_LINES)
            rows = [self._example(data, lines, rng) for _ in range(_BATCH)]
            prompts, answers = zip(*rows, strict=True)
            logits = torch.cat(answer_logits(self.model, prompts, answers))
            targets = [token for answer in answers for token in (*answer, self.ends[0])]
            yield lesson(logits, torch.tensor(targets, device=logits.device), self.ends)

    def _example(
        self, data: Sequence[Labelled], lines: int, rng: random.Random
    ) -> tuple[list[int], list[int]]:
        # Unrelated lines stand in for a talk's earlier ones: they teach the form, if not the use.
        *others, taught = rng.sample(data, min(lines + 1, len(data)))
        earlier = [Exchange(other.sentence, other.translation) for other in others]
        text, answer = taught.sentence, taught.translation
        unfinished = bool(taught.stable) and rng.random() >= self.recipe.whole_share
        if unfinished:
            read = rng.randint(1, len(taught.stable))
            text = "".join(split_units(text, languages.is_spaced(self.recipe.source))[:read])
            answer = answer[: taught.stable[read - 1]]
            # A recogniser commits a word before the punctuation that follows it.
            if ends_in_punctuation(text) and rng.random() < _UNPUNCTUATED_SHARE:
                text, answer = text[:-1], answer[:-1] if ends_in_punctuation(answer) else answer
        return self.prompts.prompt(text, earlier, unfinished), self.prompts.answer(answer)
