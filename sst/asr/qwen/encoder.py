"""Qwen3-ASR's audio encoder in its two stages, so that what is finished in each can be kept.

The convolutions see one block of a second, and attention sees one span of eight blocks.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice, takewhile
from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu

from sst.asr.qwen.features import BLOCK
from sst.runtime.ops import Array

_STRIDE = 8  # frames to a token
_MOST_BLOCKS = 32  # in one pass of the convolutions, whose activations are large


@dataclass(frozen=True)
class Encoded:
    """A window at each stage."""

    blocks: Sequence[Array] = ()
    convolved: list[Tensor] = field(default_factory=list)  # by block
    spans: list[Tensor] = field(default_factory=list)  # the decoder's inputs
    reused: int = 0  # tokens at its start that are those of the last encoding


class Encoder:
    def __init__(self, network: Any) -> None:
        self._tower, self._projector = (
            network.model.audio_tower,
            network.model.multi_modal_projector,
        )
        self._span = network.config.audio_config.n_window_infer // BLOCK

    def encode(self, windows: Sequence[tuple[Sequence[Array], Encoded]]) -> list[Encoded]:
        """Each window's blocks, with its last encoding. Only what has changed is computed.

        The features are compared, so the result is that of encoding everything.
        """
        kept = [_same_start(blocks, last.blocks) for blocks, last in windows]
        changed = [
            # As in training, only a window's later blocks are padded to a whole second.
            (block, len(blocks[0]))
            for (blocks, _), count in zip(windows, kept, strict=True)
            for block in blocks[count:]
        ]
        fresh = iter(self._convolve(changed))
        convolved, old_spans, new_spans = [], [], []
        for (blocks, last), count in zip(windows, kept, strict=True):
            parts = [*last.convolved[:count], *islice(fresh, len(blocks) - count)]
            is_same = count == len(blocks) == len(last.blocks)
            old = last.spans if is_same else last.spans[: count // self._span]
            starts = range(len(old) * self._span, len(parts), self._span)
            convolved.append(parts)
            old_spans.append(old)
            new_spans.append([torch.cat(parts[start : start + self._span]) for start in starts])
        fresh = iter(self._attend([span for spans in new_spans for span in spans]))
        return [
            Encoded(blocks, parts, [*old, *islice(fresh, len(new))], sum(map(len, old)))
            for (blocks, _), parts, old, new in zip(
                windows, convolved, old_spans, new_spans, strict=True
            )
        ]

    def _convolve(self, blocks: Sequence[tuple[Array, int]]) -> list[Tensor]:
        """Each block comes with the number of frames that it is padded to."""
        tower, by_width = self._tower, defaultdict(list)
        for index, (_, width) in enumerate(blocks):
            by_width[width].append(index)
        results: dict[int, Tensor] = {}
        for width, alike in by_width.items():
            for first in range(0, len(alike), _MOST_BLOCKS):
                mels = {index: blocks[index][0] for index in alike[first : first + _MOST_BLOCKS]}
                padded = np.zeros((len(mels), 1, blocks[0][0].shape[1], width), np.float32)
                for row, mel in zip(padded, mels.values(), strict=True):
                    row[0, :, : len(mel)] = mel.T
                x = torch.from_numpy(padded).to(tower.conv2d1.weight)
                for layer in (tower.conv2d1, tower.conv2d2, tower.conv2d3):
                    x = gelu(layer(x))
                x = tower.conv_out(x.permute(0, 3, 1, 2).flatten(2))
                x = x + tower.positional_embedding(x.shape[1]).to(x.dtype)
                for tokens, (index, mel) in zip(x, mels.items(), strict=True):
                    results[index] = tokens[: ceil(len(mel) / _STRIDE)]
        return [results[index] for index in range(len(blocks))]

    def _attend(self, spans: Sequence[Tensor]) -> Sequence[Tensor]:
        if not spans:
            return []
        x, lengths = torch.cat(list(spans)), [len(span) for span in spans]
        bounds = torch.tensor([0, *accumulate(lengths)], dtype=torch.int32)
        for layer in self._tower.layers:
            x = layer(x, bounds)[0]
        return torch.split(self._projector(self._tower.ln_post(x)), lengths)


def _same_start(blocks: Sequence[Array], others: Sequence[Array]) -> int:
    if blocks is others:
        return len(blocks)
    return sum(takewhile(bool, map(np.array_equal, blocks, others)))
