"""One pass of a transformers decoder for several streams, each with its own keys and values.

The streams' new positions lie end to end in one sequence. They share every matrix product, and
nothing is padded, though one stream brings a hundred positions and the next a single token.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from sst.runtime.ops import Array

_ATTENTION = "sst_packed"


class Memory:
    """One stream's keys and values."""

    def __init__(self) -> None:
        self._layers: dict[int, Tensor] = {}

    def extended(self, layer: int, past: int, new: Tensor) -> Tensor:
        """Keeps the first `past` positions, then `new`: `[2, heads, positions, width]`."""
        kept = [self._layers[layer][:, :, :past]] if past else []
        self._layers[layer] = torch.cat([*kept, new], 2)
        return self._layers[layer]


@dataclass(frozen=True)
class Row:
    memory: Memory
    past: int  # positions of the memory that still hold
    embedded: Tensor  # `[positions, width]`, those that follow
    wanted: int  # predictions, from the last positions


@torch.inference_mode()
def predict_rows(decoder: Any, head: Any, rows: Sequence[Row]) -> list[Array]:
    """Each row's probabilities, `[wanted, vocabulary]`.

    `decoder` must attend to its whole past, with no sliding window, and can serve no other use.
    """
    decoder.config._attn_implementation = _ATTENTION
    device, lengths = rows[0].embedded.device, [len(row.embedded) for row in rows]
    places = [row.past + torch.arange(len(row.embedded), device=device) for row in rows]
    masks = [
        own[:, None] >= torch.arange(row.past + len(own), device=device) if len(own) > 1 else None
        for row, own in zip(rows, places, strict=True)
    ]
    states = decoder(
        inputs_embeds=torch.cat([row.embedded for row in rows])[None],
        position_ids=torch.cat(places)[None],
        use_cache=False,
        packed=(rows, lengths, masks),
    ).last_hidden_state[0]
    ends = zip(rows, accumulate(lengths), strict=True)
    logits = head(torch.cat([states[end - row.wanted : end] for row, end in ends]))
    probs = logits.float().softmax(-1).cpu()
    return [part.numpy() for part in probs.split([row.wanted for row in rows])]


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    packed: tuple[Sequence[Row], list[int], Sequence[Tensor | None]],
    scaling: float,
    **_: Any,
) -> tuple[Tensor, None]:
    rows, lengths, masks = packed
    queries, pairs = (
        torch.split(query, lengths, 2),
        torch.split(torch.cat([key, value]), lengths, 2),
    )
    attended = []
    for row, asked, new, mask in zip(rows, queries, pairs, masks, strict=True):
        both = row.memory.extended(module.layer_idx, row.past, new)
        attended.append(
            scaled_dot_product_attention(
                asked, both[:1], both[1:], mask, scale=scaling, enable_gqa=True
            )
        )
    return torch.cat(attended, 2).transpose(1, 2), None


AttentionInterface.register(_ATTENTION, _attend)
