"""What a student is asked at each position: the teacher's token, and whether to commit its own."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from sst.models import gate
from sst.runtime.torch_ops import TorchOps
from sst.train.teacher import Taught

_TINY = 1e-6


@dataclass(frozen=True)
class Marks:
    """One entry for each position."""

    divergence: Tensor  # from the teacher's distribution, in nats
    choice: Tensor  # the student's best token other than EOS
    merit: Tensor  # how much the teacher, who has the whole input, likes it: 1 for its own choice


def mark(ops: TorchOps, probs: Tensor, taught: Taught, eos: int) -> Marks:
    candidates, wanted = ops.tensor(taught.candidates).long(), ops.tensor(taught.probs)
    given = probs.gather(1, candidates)
    p, q = (torch.cat([x, 1 - x.sum(1, keepdim=True)], 1).clamp_min(0) for x in (wanted, given))
    divergence = (p * ((p + _TINY).log() - (q + _TINY).log())).sum(1)
    best = probs.detach().topk(2).indices
    choice = torch.where(best[:, 0] == eos, best[:, 1], best[:, 0])
    merit = (wanted * (candidates == choice[:, None])).sum(1) / wanted[:, 0]
    return Marks(divergence, choice, merit * (candidates[:, 0] != eos))


def gate_loss(ops: TorchOps, outputs: Mapping[str, Tensor], commit: Tensor) -> Tensor:
    """The signs are detached, so that the gate bends neither the words nor their alignment."""
    wait = gate.wait_logit(ops, outputs["state"], outputs["signs"].detach())
    return functional.binary_cross_entropy_with_logits(-wait[:, 0], commit, reduction="none")
