"""Qwen3-ASR in process: its weights, and an incremental audio encoder in front of the LLM."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice, takewhile
from math import ceil
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu
from transformers import Qwen3ASRConfig, Qwen3ASRForConditionalGeneration

from sst.asr.qwen.features import BANDS, BLOCK, Features
from sst.asr.qwen.tokens import QwenTokens
from sst.audio import Samples
from sst.errors import ModelError
from sst.models.adapter import Adapter
from sst.models.hub import config_of
from sst.models.llm import load_model
from sst.models.llm_runner import LlmDecoder, LlmPrompt, LlmRunner
from sst.runtime.ops import Array

# From the original names to transformers'. The order matters.
KEY_MAPPING = {
    r"^thinker\.audio_tower\.proj1\.": "model.multi_modal_projector.linear_1.",
    r"^thinker\.audio_tower\.proj2\.": "model.multi_modal_projector.linear_2.",
    r"^thinker\.audio_tower\.": "model.audio_tower.",
    r"^thinker\.model\.": "model.language_model.",
    r"^thinker\.lm_head\.": "lm_head.",
}
_AUDIO_FIELDS = (
    "activation_function", "d_model", "downsample_hidden_size", "encoder_attention_heads",
    "encoder_ffn_dim", "encoder_layers", "n_window", "n_window_infer", "num_mel_bins", "output_dim",
)  # fmt: skip
_TEXT_FIELDS = (
    "attention_bias", "head_dim", "hidden_act", "hidden_size", "intermediate_size",
    "max_position_embeddings", "num_attention_heads", "num_hidden_layers", "num_key_value_heads",
    "rms_norm_eps", "vocab_size",
)  # fmt: skip
_ROPE_THETA = 1e6


def load_network(name: str, adapter: Adapter | None, device: str) -> Any:
    """Load either layout: transformers' own, or the original one, which R2T2 has."""
    original = config_of(name).get("thinker_config")
    config, mapping = (_native(name, original), KEY_MAPPING) if original else (None, None)
    model = load_model(Qwen3ASRForConditionalGeneration, name, adapter, device, config, mapping)
    audio = model.config.audio_config
    if (audio.n_window * 2, audio.num_mel_bins) != (BLOCK, BANDS):
        raise ModelError(f"{name} must have n_window {BLOCK // 2} and num_mel_bins {BANDS}")
    return model


def _native(name: str, original: Mapping[str, Any]) -> Any:
    """Translate the original config. Given it as it is, transformers silently uses defaults."""
    try:
        audio, text = original["audio_config"], original["text_config"]
        tied = text.get("tie_word_embeddings", True)
        theta = (text.get("rope_parameters") or text).get("rope_theta", _ROPE_THETA)
        return Qwen3ASRConfig(
            audio_config={key: audio[key] for key in _AUDIO_FIELDS if key in audio},
            text_config={key: text[key] for key in _TEXT_FIELDS if key in text}
            # Its multimodal RoPE is the plain one, since audio has a single axis.
            | {"rope_parameters": {"rope_type": "default", "rope_theta": theta}}
            | {"tie_word_embeddings": tied},
            audio_token_id=original["audio_token_id"],
            tie_word_embeddings=tied,
        )
    except Exception as error:  # a missing key, or the validation errors of transformers
        raise ModelError(f"the thinker_config of {name} is not valid: {error!r}") from None


_STRIDE = 8  # frames to a token
_MOST_BLOCKS = 32  # in one pass of the convolutions, whose activations are large


@dataclass(frozen=True)
class EncodedAudio:
    """A window at each stage of the encoder."""

    blocks: Sequence[Array] = ()
    convolved: list[Tensor] = field(default_factory=list)  # by block
    spans: list[Tensor] = field(default_factory=list)  # the decoder's inputs
    reused: int = 0  # leading tokens that are unchanged since the last encoding


class AudioEncoder:
    """The encoder in two stages, so that the finished part of each can be cached.

    The convolutions see one block of a second, and attention sees one span of eight blocks.
    """

    def __init__(self, network: Any) -> None:
        self._tower, self._projector = (
            network.model.audio_tower,
            network.model.multi_modal_projector,
        )
        self._span = network.config.audio_config.n_window_infer // BLOCK

    def encode(self, windows: Sequence[tuple[Sequence[Array], EncodedAudio]]) -> list[EncodedAudio]:
        """Encode windows, each given with its last encoding. Only what has changed is computed.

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
            EncodedAudio(blocks, parts, [*old, *islice(fresh, len(new))], sum(map(len, old)))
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


class LocalBackend:
    description = ""

    def __init__(self, tokens: QwenTokens, network: Any, threads: int = 0) -> None:
        self._tokens, self._encoder = tokens, AudioEncoder(network)
        self.runner = LlmRunner(network, threads, self._prompts)

    def listen(self, context: str) -> "LocalListener":
        return LocalListener(self.runner, self._tokens.prompt(context, 1))

    def _prompts(self, inputs: Sequence["_WindowInput"]) -> list[LlmPrompt]:
        """Encode a batch of windows in one pass, and put each into its prompt."""
        prompts, pad = [], self._tokens.audio
        windows = self._encoder.encode([(blocks, owner.encoded) for owner, blocks in inputs])
        for (owner, _), encoded in zip(inputs, windows, strict=True):
            owner.encoded, audio = encoded, torch.cat(encoded.spans)
            start = owner.prompt.index(pad)
            tokens = [*owner.prompt[:start], *[pad] * len(audio), *owner.prompt[start + 1 :]]
            prompts.append(LlmPrompt(tokens, audio, start, encoded.reused))
        return prompts


class LocalListener:
    """One growing window of audio, with its cached features, encoding and KV cache."""

    def __init__(self, runner: LlmRunner["_WindowInput"], prompt: list[int]) -> None:
        self.prompt = prompt  # with one placeholder for the audio
        self.encoded = EncodedAudio()
        self._features, self._decoder_for = Features(), runner.stream()

    def hear(self, samples: Samples) -> LlmDecoder["_WindowInput"]:
        return self._decoder_for((self, self._features.blocks(samples)))


_WindowInput: TypeAlias = tuple[LocalListener, Sequence[Array]]
