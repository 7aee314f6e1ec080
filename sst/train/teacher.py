"""The offline teacher's greedy output, with the runners-up at every position."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sst.runtime.ops import Array, Network
from sst.runtime.torch_ops import TorchOps

_KEPT = 12  # candidates stored per position


@dataclass(frozen=True)
class Taught:
    """`[position, rank]`: rank 0 is the teacher's own output, whose last token is EOS."""

    candidates: Array
    probs: Array

    @classmethod
    def joined(cls, parts: Sequence["Taught"]) -> "Taught":
        candidates = np.concatenate([part.candidates for part in parts])
        return cls(candidates, np.concatenate([part.probs for part in parts]))

    @classmethod
    def certain(cls, token: int) -> "Taught":
        """One position, at which nothing but `token` will do."""
        candidates = (token - np.arange(_KEPT, dtype=np.int32))[None]
        return cls(candidates, np.eye(1, _KEPT, dtype=np.float32))

    @property
    def tokens(self) -> list[int]:
        return [int(token) for token in self.candidates[:, 0]]

    def __getitem__(self, positions: slice) -> "Taught":
        return Taught(self.candidates[positions], self.probs[positions])

    def __len__(self) -> int:
        return len(self.candidates)


@torch.inference_mode()
def teach(
    ops: TorchOps,
    decode: Network,
    inputs_for: Callable[[Array, int], Mapping[str, Array]],
    caches: Mapping[str, Tensor],
    prompts: Sequence[Sequence[int]],
    eos: int,
    limit: int,
    watch: Callable[[Mapping[str, Tensor]], None] = lambda outputs: None,
) -> list[Taught | None]:
    """Decode a batch from prompts of one length. A row still going at `limit` tokens gives None."""
    # Head-major in memory, so that each step reads them in order.
    caches = {n: x.permute(1, 2, 0, 3).contiguous().permute(2, 0, 1, 3) for n, x in caches.items()}
    tokens, past = np.array(prompts).T, 0
    ended = np.zeros(len(prompts), bool)
    candidates: list[Array] = []
    probs: list[Array] = []
    while not ended.all() and len(candidates) < limit:
        inputs = {**inputs_for(tokens, past), "rows": np.arange(tokens.size)[-len(prompts) :]}
        outputs = decode(ops, {**caches, **{n: ops.tensor(x) for n, x in inputs.items()}})
        caches |= {name: x for name, x in outputs.items() if name in caches}
        watch(outputs)
        best = outputs["probs"].topk(_KEPT)
        candidates.append(best.indices.cpu().numpy().astype(np.int32))
        probs.append(best.values.cpu().numpy())
        past += len(tokens)
        tokens = candidates[-1][None, :, 0]
        ended |= tokens[0] == eos
    rows = map(Taught, np.stack(candidates, 1), np.stack(probs, 1))
    return [row[: row.tokens.index(eos) + 1] if eos in row.tokens else None for row in rows]
