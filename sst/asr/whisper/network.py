"""Whisper's encoder and decoder, both continuing from cached keys and values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sst.nn import gate
from sst.nn.ops import Ops, T

TOKENS = "model.decoder.embed_tokens"
TEXT_POSITIONS = "model.decoder.embed_positions"
AUDIO_POSITIONS = "model.encoder.embed_positions"
HEAD_WIDTH = 64
_SCALE = HEAD_WIDTH**-0.5


@dataclass(frozen=True)
class WhisperNetwork:
    encoder_layers: int
    decoder_layers: int
    heads: int
    eos: int

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "WhisperNetwork":
        keys = ("encoder_layers", "decoder_layers", "encoder_attention_heads", "eos_token_id")
        return cls(*(config[key] for key in keys))

    @property
    def audio_caches(self) -> list[str]:
        """What `encode` gives for the frames of `mel`. It reads its own for those before."""
        return _cache_names("audio", self.encoder_layers) + self.memories

    @property
    def memories(self) -> list[str]:
        """The caches of `encode` that `decode` reads."""
        return _cache_names("memory", self.decoder_layers)

    @property
    def text_caches(self) -> list[str]:
        return _cache_names("text", self.decoder_layers)

    def encode(self, ops: Ops[T], inputs: Mapping[str, T]) -> dict[str, T]:
        outputs: dict[str, T] = {}
        x = ops.gelu(ops.conv(inputs["mel"], "model.encoder.conv1", 1))
        x = ops.add(ops.gelu(ops.conv(x, "model.encoder.conv2", 2)), inputs["positions"])
        for index in range(self.encoder_layers):
            layer = f"model.encoder.layers.{index}"
            cache = f"audio{index}"
            q, k, v = self._projected(ops, x, layer)
            outputs |= {f"{cache}.k": k, f"{cache}.v": v}
            past = inputs[f"{cache}.k"], inputs[f"{cache}.v"]
            mixed = ops.attend(q, k, v, inputs["mask"], _SCALE, f"sinks.{cache}", past)
            x = ops.add(x, ops.linear(mixed, f"{layer}.self_attn.out_proj"))
            x = _feed_forward(ops, x, layer)
        x = ops.layer_norm(x, "model.encoder.layer_norm")
        for index in range(self.decoder_layers):
            for part in "kv":
                name = f"model.decoder.layers.{index}.encoder_attn.{part}_proj"
                outputs[f"memory{index}.{part}"] = self._heads(ops, x, name)
        return outputs

    def decode(self, ops: Ops[T], inputs: Mapping[str, T]) -> dict[str, T]:
        outputs: dict[str, T] = {}
        x, focus = inputs["embedded"], []
        for index in range(self.decoder_layers):
            layer = f"model.decoder.layers.{index}"
            cache = f"text{index}"
            q, k, v = self._projected(ops, x, layer)
            k = outputs[f"{cache}.k"] = ops.concat([inputs[f"{cache}.k"], k], 0)
            v = outputs[f"{cache}.v"] = ops.concat([inputs[f"{cache}.v"], v], 0)
            mixed = ops.attend(q, k, v, inputs["mask"], _SCALE)
            x = ops.add(x, ops.linear(mixed, f"{layer}.self_attn.out_proj"))

            normed = ops.layer_norm(x, f"{layer}.encoder_attn_layer_norm")
            heard, weights = ops.attend_watched(
                self._heads(ops, normed, f"{layer}.encoder_attn.q_proj"),
                inputs[f"memory{index}.k"],
                inputs[f"memory{index}.v"],
                inputs["memory_mask"],
                _SCALE,
                sinks=f"sinks.memory{index}",
            )
            outputs[f"attention{index}"] = weights
            focus.append(ops.pool(weights, inputs["bins"]))
            x = ops.add(x, ops.linear(heard, f"{layer}.encoder_attn.out_proj"))
            x = _feed_forward(ops, x, layer)
        state = ops.layer_norm(ops.rows(x, inputs["rows"]), "model.decoder.layer_norm")
        logits = ops.add(ops.linear(state, TOKENS), inputs["suppress"])
        focus_rows = ops.rows(ops.concat(focus, -1), inputs["rows"])
        return outputs | gate.predict(ops, state, logits, focus_rows, self.eos)

    def _projected(self, ops: Ops[T], x: T, layer: str) -> list[T]:
        """Self-attention's queries, keys and values."""
        normed = ops.layer_norm(x, f"{layer}.self_attn_layer_norm")
        return [self._heads(ops, normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"]

    def _heads(self, ops: Ops[T], x: T, name: str) -> T:
        return ops.split_heads(ops.linear(x, name), self.heads)


def _feed_forward(ops: Ops[T], x: T, layer: str) -> T:
    wide = ops.gelu(ops.linear(ops.layer_norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
    return ops.add(x, ops.linear(wide, f"{layer}.fc2"))


def _cache_names(kind: str, layers: int) -> list[str]:
    return [f"{kind}{index}.{part}" for index in range(layers) for part in "kv"]
