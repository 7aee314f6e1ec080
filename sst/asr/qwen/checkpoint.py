"""Qwen3-ASR's weights, in transformers' layout or in the original one, which R2T2 has."""

from collections.abc import Mapping
from typing import Any

from transformers import Qwen3ASRConfig, Qwen3ASRForConditionalGeneration

from sst.asr.qwen.features import BANDS, BLOCK
from sst.errors import ModelError
from sst.models.adapter import Adapter
from sst.models.hub import config_of
from sst.models.llm import load_model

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
    original = config_of(name).get("thinker_config")
    config, mapping = (_native(name, original), KEY_MAPPING) if original else (None, None)
    model = load_model(Qwen3ASRForConditionalGeneration, name, adapter, device, config, mapping)
    audio = model.config.audio_config
    if (audio.n_window * 2, audio.num_mel_bins) != (BLOCK, BANDS):
        raise ModelError(f"{name} must have n_window {BLOCK // 2} and num_mel_bins {BANDS}")
    return model


def _native(name: str, original: Mapping[str, Any]) -> Any:
    """Given the original config, transformers would silently use its own defaults."""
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
