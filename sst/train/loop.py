"""The optimisation loop, with checkpoints from which a stopped run goes on."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor

from sst.errors import InputError
from sst.models.adapter import Adapter
from sst.train.progress import progress

_CHECKPOINT = "checkpoint.pt"
_FORMAT = 1
_CHECKPOINT_STEPS = 100
_WARM_UP_STEPS = 40
_GATE_SHARE = 0.5
_REPLAYED_SHARE = 0.4  # of the steps, the last ones, whose examples refit the gate


class Learner(Protocol):
    learned: dict[str, Tensor]
    rates: dict[str, float]

    def adapter(self, card: Mapping[str, Any]) -> Adapter: ...


@dataclass(frozen=True)
class Lesson:
    """The losses of one batch, by position."""

    divergence: Tensor
    gate: Tensor
    # Finished examples for the gate: the decoder's state, its signs, and the label.
    replay: list[tuple[Tensor, Tensor, Tensor]] = field(default_factory=list)
    drift: Tensor | float = 0.0  # of the encoder from the base model's, already weighted


def train(
    student: Learner,
    lessons: Callable[[int], Iterator[Lesson]],
    steps: int,
    card: Mapping[str, Any],
    out: Path,
) -> list[tuple[Tensor, Tensor, Tensor]]:
    """Gives the examples for the gate's last fit. `lessons` takes a seed."""
    optimiser = torch.optim.AdamW(
        [{"params": [x], "peak": student.rates[name]} for name, x in student.learned.items()],
        betas=(0.9, 0.98),
        weight_decay=0.0,
        fused=True,
    )
    done, replay = _restore(student, optimiser, card, out / _CHECKPOINT)
    recent: list[tuple[float, float, float]] = []
    bar = progress(range(done + 1, steps + 1), "training")
    for step, lesson in zip(bar, lessons(done), strict=False):
        warmth = min(step / _WARM_UP_STEPS, 0.51 + 0.49 * math.cos(math.pi * step / steps))
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * warmth
        words, gate = lesson.divergence.mean(), lesson.gate.mean()
        torch.autograd.backward(words + _GATE_SHARE * gate + lesson.drift)
        torch.nn.utils.clip_grad_norm_(student.learned.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        if step > steps * (1 - _REPLAYED_SHARE):
            replay += lesson.replay
        recent = [*recent[-199:], (words.item(), gate.item(), torch.as_tensor(lesson.drift).item())]
        means = torch.tensor(recent).mean(0)
        bar.set_postfix_str(
            f"words {means[0]:.3f}, gate {means[1]:.3f}, drift {means[2]:.3f}", refresh=False
        )
        if step % _CHECKPOINT_STEPS == 0 or step == steps:
            student.adapter({**card, "steps_done": step}).save(out)
            state = {"format": _FORMAT, "card": dict(card), "step": step, "replay": replay}
            state |= {"tensors": student.learned, "optimiser": optimiser.state_dict()}
            torch.save(state, partial := out / f"{_CHECKPOINT}.partial")
            partial.replace(out / _CHECKPOINT)
    return replay


@torch.no_grad()
def validate(lessons: Iterable[Lesson], batches: int) -> dict[str, float]:
    losses = [(lesson.divergence, lesson.gate) for lesson in islice(lessons, batches)]
    words, gate = (round(torch.cat(parts).mean().item(), 4) for parts in zip(*losses, strict=True))
    return {"divergence_from_teacher": words, "gate_cross_entropy": gate}


def _restore(
    student: Learner, optimiser: torch.optim.Optimizer, card: Mapping[str, Any], path: Path
) -> tuple[int, list[tuple[Tensor, Tensor, Tensor]]]:
    if not path.exists():
        return 0, []
    state = torch.load(path, "cpu")
    if state["format"] != _FORMAT or state["card"]["settings"] != card["settings"]:
        raise InputError(
            f"{path} is from a run with other settings: delete it, or choose another --out"
        )
    with torch.no_grad():
        for name, tensor in student.learned.items():
            tensor.copy_(state["tensors"][name])
    optimiser.load_state_dict(state["optimiser"])
    return state["step"], state["replay"]
