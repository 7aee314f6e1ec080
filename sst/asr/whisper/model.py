"""A Whisper checkpoint: its tokens, and the inputs of its networks for a batch of streams."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from sst import languages
from sst.asr.whisper import network
from sst.asr.whisper.features import FRAME
from sst.audio import SAMPLE_RATE
from sst.errors import ConfigError, ModelError
from sst.nn import gate, masks
from sst.nn.checkpoint import Checkpoint
from sst.nn.ops import Array
from sst.stable.spelling import spellings
from sst.stable.units import Vocabulary

FRAMES_PER_S = SAMPLE_RATE // FRAME
PADDED_FRAMES = 1500
WINDOW_FRAMES = 10 * FRAMES_PER_S  # at which a live window rolls; its caches take 25 MB
# A frame is encoded again at each step until this many follow it, at least: `asr.revisit_s`.
LOOKAHEAD_FRAMES = 32
CUT_MARGIN_FRAMES = 1  # a window that rolls starts this far before a word
FOCUS_EDGES = (0, 4, 8, 14, 22, 32, 48)
_WHISPER_CODES = {"jv": "jw", "nb": "no"}


class WhisperModel:
    def __init__(self, name: str) -> None:
        self.checkpoint = Checkpoint(name, "whisper")
        config, generation = self.checkpoint.config, self.checkpoint.generation
        if "alignment_heads" not in generation:
            raise ModelError(f"{name} lists no alignment_heads in generation_config.json")
        self.network = network.WhisperNetwork.of(config)
        self.bands: int = config["num_mel_bins"]
        self.tokenizer = self.checkpoint.tokenizer()
        self.positions = self.checkpoint[f"{network.AUDIO_POSITIONS}.weight"]
        self._text_positions = self.checkpoint[f"{network.TEXT_POSITIONS}.weight"]
        self.no_speech_token: int = generation["no_timestamps_token_id"] - 1
        self.max_tokens = len(self._text_positions)
        self._suppress = np.zeros(config["vocab_size"], np.float32)
        self._suppress[generation["suppress_tokens"]] = masks.HIDDEN
        self._suppress[self.network.eos + 1 :] = masks.HIDDEN
        self._vocabularies: dict[bool, Vocabulary] = {}

    @cached_property
    def language_tokens(self) -> dict[str, int]:
        """By our codes. Whisper's few codes of three letters have none."""
        tags = self.checkpoint.generation.get("lang_to_id", {})
        tokens = {tag.strip("<|>"): token for tag, token in tags.items()}
        tokens |= {ours: tokens[code] for ours, code in _WHISPER_CODES.items() if code in tokens}
        return {code: token for code, token in tokens.items() if len(code) == 2 and code != "jw"}

    def prompt(self, language: str) -> list[int]:
        generation = self.checkpoint.generation
        tag = f"<|{_WHISPER_CODES.get(language, language)}|>"
        if tag in generation.get("lang_to_id", ()):
            task = [generation["lang_to_id"][tag], generation["task_to_id"]["transcribe"]]
        elif language == "en":
            task = []  # the English-only checkpoints
        else:
            name = languages.english_name(language)
            raise ConfigError(f"{self.checkpoint.name} does not recognise {name} ({language})")
        return [generation["decoder_start_token_id"], *task, generation["no_timestamps_token_id"]]

    def vocabulary(self, language: str) -> Vocabulary:
        spaced = languages.is_spaced(language)
        if spaced not in self._vocabularies:
            self._vocabularies[spaced] = Vocabulary(self.spellings, self.network.eos, spaced)
        return self._vocabularies[spaced]

    def empty_caches(self, names: Sequence[str], batch: int) -> dict[str, Array]:
        shape = (0, batch, self.network.heads, network.HEAD_WIDTH)
        return {name: np.zeros(shape, np.float32) for name in names}

    def encoder_inputs(self, mels: Sequence[Array], first: int) -> dict[str, Array]:
        """For normalised features of equal length that start at frame `first` of their windows."""
        frames = (len(mels[0]) - 3) // 2
        positions = self.positions[first : first + frames, None]
        return {"mel": np.stack(mels, 1), "positions": positions, "mask": masks.OPEN}

    def decoder_inputs(self, tokens: Array, past: int, frames: int) -> dict[str, Array]:
        """For `tokens` `[time, batch]` that follow `past` cached ones."""
        embedded = self.checkpoint.lookup(f"{network.TOKENS}.weight", tokens.ravel().tolist())
        positions = self._text_positions[past : past + len(tokens), None]
        return {
            "embedded": embedded.reshape(*tokens.shape, -1) + positions,
            "mask": masks.causal(past, len(tokens)),
            "memory_mask": masks.OPEN,
            "bins": gate.distance_bins([frames], FOCUS_EDGES),
            "suppress": self._suppress,
        }

    def opening_inputs(self, caches: Mapping[str, Array]) -> dict[str, Array]:
        """For the decoder's very first token, which names the language or says "no speech"."""
        memories = {name: caches[name] for name in self.network.memories}
        start = np.array([[self.checkpoint.generation["decoder_start_token_id"]]])
        inputs = self.decoder_inputs(start, 0, len(caches[self.network.memories[0]]))
        inputs |= {"suppress": np.zeros_like(self._suppress), "rows": np.array([0])}
        return inputs | memories | self.empty_caches(self.network.text_caches, 1)

    def alignment(self, outputs: Mapping[str, Array]) -> Array:
        """The attention of the heads that follow the speech: `[batch, tokens, frames]`."""
        heads = self.checkpoint.generation["alignment_heads"]
        return np.asarray(sum(outputs[f"attention{layer}"][:, head] for layer, head in heads))

    @cached_property
    def spellings(self) -> list[bytes]:
        return spellings(self.tokenizer, len(self._suppress))
