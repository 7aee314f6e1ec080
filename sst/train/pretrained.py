"""LoRA on a model that transformers runs. It has no gate: its own EOS learns to mean "wait"."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from sst.errors import ModelError
from sst.models.adapter import Adapter
from sst.models.llm import save_merged
from sst.train.loop import Losses

_LEARNING_RATE, _RATE_WIDTH = 0.012, 1024  # a narrower layer takes longer steps


class PretrainedStudent:
    """Adds LoRA to each linear layer of `model` whose name the pattern `layers` matches."""

    def __init__(self, model: nn.Module, layers: str, rank: int, seed: int) -> None:
        self.learned: dict[str, Tensor] = {}
        self.rates: dict[str, float] = {}
        random = torch.Generator().manual_seed(seed)
        for name, layer in model.named_modules():
            if isinstance(layer, nn.Linear) and re.search(layers, name):
                outputs, inputs = layer.weight.shape
                rate = _LEARNING_RATE * (_RATE_WIDTH / inputs) ** 0.5
                a = torch.randn(rank, inputs, generator=random) * inputs**-0.5
                b, spread = torch.zeros(outputs, rank), layer.weight.float().std().item()
                for half, start, size in (("a", a, inputs**-0.5), ("b", b, spread)):
                    key = f"{name}.lora_{half}"
                    self.learned[key] = start.to(layer.weight.device).requires_grad_()
                    self.rates[key] = rate * size
                layer.register_forward_hook(partial(self._adapted, name))
        if not self.learned:
            raise ModelError(f"{type(model).__name__} has no layer that an adapter can tune")

    def adapter(self, card: Mapping[str, Any]) -> Adapter:
        return Adapter(card, {name: x.detach().cpu().numpy() for name, x in self.learned.items()})

    def _adapted(self, name: str, _: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        a, b = (self.learned[f"{name}.lora_{half}"].to(output.dtype) for half in "ab")
        return output + functional.linear(functional.linear(inputs[0], a), b)


def wait_or_write_loss(logits: Tensor, targets: Tensor, ends: Sequence[int]) -> Losses:
    """Cross-entropy in two parts: whether to wait, and which token to write if not.

    `logits` is `[positions, vocabulary]`. A target among `ends` means "wait", by any of them.
    """
    logits = logits.float()
    is_end = torch.zeros(logits.shape[1], dtype=torch.bool, device=logits.device)
    is_end[list(ends)] = True
    waits = is_end[targets]
    writing = logits.masked_fill(is_end, -torch.inf).logsumexp(1)
    odds = logits[:, is_end].logsumexp(1) - writing
    gate = functional.binary_cross_entropy_with_logits(odds, waits.float(), reduction="none")
    words = (writing - logits.gather(1, targets[:, None])[:, 0])[~waits]
    return Losses(words if len(words) else logits.new_zeros(1), gate)


def save_for_server(model: str, out: Path, key_mapping: Mapping[str, str] | None = None) -> None:
    """Write `out/merged`. The adapter is read back, so it is rounded as it would be in process."""
    save_merged(model, Adapter.load(out), out / "merged", key_mapping)
