"""A T5 checkpoint: its tokens, and the inputs of its networks for a batch of lines."""

from collections.abc import Sequence

import numpy as np

from sst import languages
from sst.errors import ModelError
from sst.mt.t5 import network
from sst.nn import gate, masks
from sst.nn.checkpoint import Checkpoint
from sst.nn.ops import Array
from sst.stable.units import Vocabulary

FOCUS_EDGES = (0, 1, 2, 3, 5, 8)
_RELATIVE_BIAS = "{}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
_FARTHEST = 128  # distances beyond this share a bucket


class T5Model:
    def __init__(self, name: str) -> None:
        self.checkpoint = Checkpoint(name, "t5")
        config = self.checkpoint.config
        if config.get("feed_forward_proj", "relu") != "relu":
            raise ModelError(f"{name} has gated feed-forward layers; only the original T5 runs")
        self.network = network.T5Network.of(config)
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
        rows = self.checkpoint.lookup(f"{network.TOKENS}.weight", tokens.ravel().tolist())
        return rows.reshape(*tokens.shape, -1)


def task_prefix(source: str, target: str) -> str:
    return f"translate {languages.english_name(source)} to {languages.english_name(target)}: "


def _buckets(distance: Array, count: int) -> Array:
    """T5's relative positions: half of the buckets are exact, the rest grow logarithmically."""
    exact = count // 2
    growth = np.log(np.maximum(distance, exact) / exact) / np.log(_FARTHEST / exact)
    far = exact + (growth * (count - exact) + 1e-6).astype(int)
    return np.where(distance < exact, distance, np.minimum(far, count - 1))
