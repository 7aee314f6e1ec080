"""A few learned keys and values that stand in for Whisper's 30 s of padding.

Whisper parks much of its attention on the padding, and fails without it. The sinks start as
clusters of the padding's keys and values, each with the log of its size as a prior.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sst.audio import SAMPLE_RATE
from sst.models.mel import FRAME
from sst.models.whisper import PADDED_FRAMES, WhisperModel
from sst.runtime.calls import Program
from sst.train.asr.clips import Clip
from sst.train.student import Student

_SLOTS = 48
_SECONDS = (2, 4, 7, 10)
_ROUNDS = 10
_RATES = {"key": 1e-2, "value": 5e-3, "prior": 2e-2}


def add_sinks(
    student: Student, model: WhisperModel, base_encoder: Program, clips: Sequence[Clip]
) -> None:
    padding: dict[str, list[Tensor]] = {}
    for index, seconds in enumerate(_SECONDS):
        samples = clips[index * len(clips) // len(_SECONDS)].samples()[: seconds * SAMPLE_RATE]
        for name, encoded in base_encoder(model.padded_inputs([samples], PADDED_FRAMES)).items():
            padding.setdefault(name, []).append(torch.tensor(encoded[len(samples) // FRAME :, 0]))
    for cache in (name.removesuffix(".k") for name in padding if name.endswith(".k")):
        keys, values = (torch.cat(padding[f"{cache}.{part}"]).transpose(0, 1) for part in "kv")
        members = _clusters(keys)
        sizes = members.sum(-1, keepdim=True).clamp_min(1)
        starts = {
            "key": members @ keys / sizes,
            "value": members @ values / sizes,
            "prior": (sizes / len(_SECONDS)).log().mT,
        }
        for part, start in starts.items():
            student.add(f"sinks.{cache}.{part}", start[None], _RATES[part])


def _clusters(keys: Tensor) -> Tensor:
    """k-means in each head: `[heads, slots, keys]`, 1 where a key belongs to a slot."""
    centres = keys[:, np.linspace(0, keys.shape[1] - 1, _SLOTS).astype(int)]
    for _ in range(_ROUNDS):
        members = functional.one_hot(torch.cdist(keys, centres).argmin(-1), _SLOTS).mT.float()
        centres = members @ keys / members.sum(-1, keepdim=True).clamp_min(1)
    return members
