"""T5's encoder, and its decoder continuing from cached keys and values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sst.nn import gate
from sst.nn.ops import Ops, T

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
