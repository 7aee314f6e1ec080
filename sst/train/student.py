"""The model in training: frozen base weights, with LoRA, a gate and any further new tensors."""

import re
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from sst.models import gate
from sst.models.adapter import Adapter
from sst.models.checkpoint import Checkpoint
from sst.runtime.ops import Array, Network
from sst.runtime.torch_ops import TorchOps, is_bfloat16_fast

_GATE_WIDTH, _GATE_RATE = 96, 2e-3


class Student:
    def __init__(self, base: Checkpoint, device: str, seed: int) -> None:
        self.ops = TorchOps(base, device, is_bfloat16_fast(device))
        self.learned: dict[str, Tensor] = {}
        self.rates: dict[str, float] = {}
        self._random = torch.Generator().manual_seed(seed)

    def add(self, name: str, start: Tensor, rate: float) -> None:
        tensor = start.float().to(self.ops.device).contiguous().requires_grad_()
        self.learned[name] = self.ops.weights[name] = tensor
        self.rates[name] = rate

    def add_lora(self, layers: str, rank: int, pace: float) -> None:
        """On each layer that the pattern `layers` matches, at `pace` times its weights' spread."""
        for name, weight in list(self.ops.weights.items()):
            if (layer := name.removesuffix(".weight")) != name and re.search(layers, layer):
                spread = weight.float().std().item()
                self.add(f"{layer}.lora_a", self._initial(rank, weight.shape[1]), pace * 0.03)
                self.add(f"{layer}.lora_b", torch.zeros(len(weight), rank), pace * spread)

    def add_gate(self, final_norm: str, focus: int) -> None:
        """`final_norm` is the layer that gives the decoder's state its size."""
        gains = self.ops.weights[f"{final_norm}.weight"]
        size = gains.square().mean().sqrt().item()
        signs = gate.CANDIDATES + 1 + focus
        for name, outputs, inputs, scale in (
            ("gate.state", gate.STATE_WIDTH, len(gains), 0.2 / size),
            ("gate.hidden", _GATE_WIDTH, gate.STATE_WIDTH + signs, 1.0),
            ("gate.out", 1, _GATE_WIDTH, 1.0),
        ):
            self.add(f"{name}.weight", self._initial(outputs, inputs) * scale, _GATE_RATE * scale)
            self.add(f"{name}.bias", torch.zeros(outputs), _GATE_RATE)

    def run(self, network: Network, inputs: Mapping[str, Array | Tensor]) -> dict[str, Tensor]:
        device = self.ops.device
        return network(self.ops, {n: torch.as_tensor(x, device=device) for n, x in inputs.items()})

    def adapter(self, card: Mapping[str, Any]) -> Adapter:
        return Adapter(card, {name: x.detach().cpu().numpy() for name, x in self.learned.items()})

    def _initial(self, outputs: int, inputs: int) -> Tensor:
        return torch.randn(outputs, inputs, generator=self._random).mul(inputs**-0.5)
