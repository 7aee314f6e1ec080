"""The gate's last fit, on shuffled examples from the end of training."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sst.train.losses import gate_loss
from sst.train.student import Student

_EPOCHS, _BATCH, _DECAY = 6, 256, 0.1


def refit_gate(student: Student, replay: Sequence[tuple[Tensor, Tensor, Tensor]]) -> None:
    if not replay:
        return
    state, signs, labels = (
        torch.cat(parts).to(student.ops.device) for parts in zip(*replay, strict=True)
    )
    names = [name for name in student.learned if name.startswith("gate.")]
    groups = [{"params": [student.learned[name]], "lr": student.rates[name]} for name in names]
    optimiser = torch.optim.AdamW(groups, weight_decay=_DECAY)
    shuffle = torch.Generator().manual_seed(0)
    orders = (torch.randperm(len(labels), generator=shuffle) for _ in range(_EPOCHS))
    batches = [rows for order in orders for rows in torch.split(order, _BATCH)]
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, len(batches))
    for rows in batches:
        outputs = {"state": state[rows].float(), "signs": signs[rows].float()}
        torch.autograd.backward(gate_loss(student.ops, outputs, labels[rows]).mean())
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
