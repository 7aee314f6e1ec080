"""Batches of prompts for a causal model, padded on the left so that they end together."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


def padded(model: Any, rows: Sequence[Sequence[int]]) -> dict[str, Tensor]:
    longest = max(map(len, rows))
    ids = [[0] * (longest - len(row)) + list(row) for row in rows]
    mask = [[0] * (longest - len(row)) + [1] * len(row) for row in rows]
    return {
        "input_ids": torch.tensor(ids, device=model.device),
        "attention_mask": torch.tensor(mask, device=model.device),
    }


def answer_logits(
    model: Any, prompts: Sequence[Sequence[int]], answers: Sequence[Sequence[int]]
) -> list[Tensor]:
    """For each row, what the model predicts before each token of its answer and after the last."""
    inputs = padded(model, [[*a, *b] for a, b in zip(prompts, answers, strict=True)])
    places = (inputs["attention_mask"].cumsum(1) - 1).clamp_min(0)
    kept = max(map(len, answers)) + 1
    logits = model(**inputs, position_ids=places, use_cache=False, logits_to_keep=kept).logits
    return [row[-len(answer) - 1 :] for row, answer in zip(logits, answers, strict=True)]
