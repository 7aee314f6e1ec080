"""T5: its encoder and decoder over cached keys and values, its tokens and their inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sst import languages
from sst.errors import ModelError
from sst.models import gate, masks
from sst.models.checkpoint import Checkpoint
from sst.runtime.ops import Array, Ops, T
from sst.stable.vocabulary import Vocabulary

TOKENS = "shared"


@dataclass(frozen=True)
class T5Network:
    layers: int
    heads: int
    head_width: int
    width: int
    eos: int

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "T5Network":
        keys = ("num_layers", "num_heads", "d_kv", "d_model", "eos_token_id")
        return cls(*(config[key] for key in keys))

    @property
    def text_caches(self) -> list[str]:
        return [f"text{index}.{part}" for index in range(self.layers) for part in "kv"]

    def encode(self, ops: Ops[T], inputs: Mapping[str, T]) -> dict[str, T]:
        x = inputs["embedded"]
        for index in range(self.layers):
            layer = f"encoder.block.{index}.layer"
            normed = ops.rms_norm(x, f"{layer}.0.layer_norm")
            q, k, v = (self._heads(ops, normed, f"{layer}.0.SelfAttention.{p}") for p in "qkv")
            mixed = ops.attend(q, k, v, inputs["mask"], 1.0)
            x = ops.add(x, ops.linear(mixed, f"{layer}.0.SelfAttention.o"))
            x = _feed_forward(ops, x, f"{layer}.1")
        x = ops.rms_norm(x, "encoder.final_layer_norm")
        return {
            f"memory{i}.{p}": self._heads(ops, x, f"decoder.block.{i}.layer.1.EncDecAttention.{p}")
            for i in range(self.layers)
            for p in "kv"
        }

    def decode(self, ops: Ops[T], inputs: Mapping[str, T]) -> dict[str, T]:
        outputs: dict[str, T] = {}
        x, focus = inputs["embedded"], []
        for index in range(self.layers):
            layer, text = f"decoder.block.{index}.layer", f"text{index}"
            normed = ops.rms_norm(x, f"{layer}.0.layer_norm")
            q, k, v = (self._heads(ops, normed, f"{layer}.0.SelfAttention.{p}") for p in "qkv")
            k = outputs[f"{text}.k"] = ops.concat([inputs[f"{text}.k"], k], 0)
            v = outputs[f"{text}.v"] = ops.concat([inputs[f"{text}.v"], v], 0)
            mixed = ops.attend(q, k, v, inputs["mask"], 1.0)
            x = ops.add(x, ops.linear(mixed, f"{layer}.0.SelfAttention.o"))

            normed = ops.rms_norm(x, f"{layer}.1.layer_norm")
            q = self._heads(ops, normed, f"{layer}.1.EncDecAttention.q")
            k, v = inputs[f"memory{index}.k"], inputs[f"memory{index}.v"]
            read, weights = ops.attend_watched(q, k, v, inputs["memory_mask"], 1.0)
            focus.append(ops.pool(weights, inputs["bins"]))
            x = ops.add(x, ops.linear(read, f"{layer}.1.EncDecAttention.o"))
            x = _feed_forward(ops, x, f"{layer}.2")
        state = ops.rms_norm(ops.rows(x, inputs["rows"]), "decoder.final_layer_norm")
        logits = ops.add(ops.linear(ops.scale(state, self.width**-0.5), TOKENS), inputs["suppress"])
        focus_rows = ops.rows(ops.concat(focus, -1), inputs["rows"])
        return outputs | gate.predict(ops, state, logits, focus_rows, self.eos)

    def _heads(self, ops: Ops[T], x: T, name: str) -> T:
        return ops.split_heads(ops.linear(x, name), self.heads)


def _feed_forward(ops: Ops[T], x: T, layer: str) -> T:
    normed = ops.rms_norm(x, f"{layer}.layer_norm")
    wide = ops.relu(ops.linear(normed, f"{layer}.DenseReluDense.wi"))
    return ops.add(x, ops.linear(wide, f"{layer}.DenseReluDense.wo"))


FOCUS_EDGES = (0, 1, 2, 3, 5, 8)
_RELATIVE_BIAS = "{}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
_FARTHEST = 128  # distances beyond this share a bucket


class T5Model:
    def __init__(self, name: str) -> None:
        self.checkpoint = Checkpoint(name, "t5")
        config = self.checkpoint.config
        if config.get("feed_forward_proj", "relu") != "relu":
            raise ModelError(f"{name} has gated feed-forward layers; only the original T5 runs")
        self.network = T5Network.of(config)
        self.start: int = config["decoder_start_token_id"]
        self._tokenizer = self.checkpoint.tokenizer()
        self._encoder_bias = self.checkpoint[_RELATIVE_BIAS.format("encoder")]
        self._decoder_bias = self.checkpoint[_RELATIVE_BIAS.format("decoder")]
        special = self._tokenizer.get_added_tokens_decoder()
        tokens = (self._tokenizer.id_to_token(token) for token in range(config["vocab_size"]))
        self.spellings = [
            b"" if token is None or index in special else token.replace("▁", " ").encode()
            for index, token in enumerate(tokens)
        ]
        self._suppress = np.array([not s for s in self.spellings]) * masks.HIDDEN
        self._suppress[self.network.eos] = 0
        self._vocabularies: dict[bool, Vocabulary] = {}

    def vocabulary(self, language: str) -> Vocabulary:
        spaced = languages.is_spaced(language)
        if spaced not in self._vocabularies:
            self._vocabularies[spaced] = Vocabulary(self.spellings, self.network.eos, spaced)
        return self._vocabularies[spaced]

    def source_tokens(self, text: str, source: str, target: str, closed: bool) -> list[int]:
        """A tuned model reads the closing `</s>` as "the line is finished"."""
        task = task_prefix(source, target)
        tokens = self._tokenizer.encode(task + text, add_special_tokens=False).ids
        tokens = [token for token in tokens if token != self.network.eos]  # "</s>" typed as text
        return [*tokens, self.network.eos] if closed else tokens

    def empty_caches(self, batch: int) -> dict[str, Array]:
        shape = (0, batch, self.network.heads, self.network.head_width)
        return {name: np.zeros(shape, np.float32) for name in self.network.text_caches}

    def encoder_inputs(self, sources: Sequence[Sequence[int]]) -> dict[str, Array]:
        lengths = [len(source) for source in sources]
        tokens = np.array([[*s, *[self.start] * (max(lengths) - len(s))] for s in sources]).T
        ahead = np.arange(len(tokens)) - np.arange(len(tokens))[:, None]
        half = len(self._encoder_bias) // 2
        bias = self._encoder_bias[_buckets(abs(ahead), half) + half * (ahead > 0)]
        mask = bias.transpose(2, 0, 1) + masks.padding(lengths)
        return {"embedded": self._embed(tokens), "mask": np.ascontiguousarray(mask)}

    def decoder_inputs(self, tokens: Array, past: int, lengths: Sequence[int]) -> dict[str, Array]:
        """For `tokens` `[time, batch]` after `past` cached ones, given sources of `lengths`."""
        seen = np.arange(past + len(tokens))
        behind = np.maximum(seen[past:, None] - seen, 0)
        bias = self._decoder_bias[_buckets(behind, len(self._decoder_bias))]
        return {
            "embedded": self._embed(tokens),
            "mask": np.ascontiguousarray(bias.transpose(2, 0, 1) + masks.causal(past, len(tokens))),
            "memory_mask": masks.padding(lengths),
            "bins": gate.distance_bins(lengths, FOCUS_EDGES),
            "suppress": self._suppress,
        }

    def _embed(self, tokens: Array) -> Array:
        rows = self.checkpoint.lookup(f"{TOKENS}.weight", tokens.ravel().tolist())
        return rows.reshape(*tokens.shape, -1)


def task_prefix(source: str, target: str) -> str:
    return f"translate {languages.english_name(source)} to {languages.english_name(target)}: "


def _buckets(distance: Array, count: int) -> Array:
    """T5's relative positions: half of the buckets are exact, the rest grow logarithmically."""
    exact = count // 2
    growth = np.log(np.maximum(distance, exact) / exact) / np.log(_FARTHEST / exact)
    far = exact + (growth * (count - exact) + 1e-6).astype(int)
    return np.where(distance < exact, distance, np.minimum(far, count - 1))
