"""A Qwen3-ASR checkpoint with random weights, small enough to train in seconds."""

import json
import re
from pathlib import Path

import torch
from safetensors.torch import save_file
from tokenizers import AddedToken, trainers
from transformers import Qwen2Tokenizer, Qwen3ASRConfig, Qwen3ASRForConditionalGeneration

SPECIAL = [
    "<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|audio_start|>", "<|audio_end|>",
    "<|audio_pad|>",
]  # fmt: skip
WORDS = "system\nuser\nassistant\nlanguage English language Chinese language None.| |"
# Like the released template, it drops the assistant's turn.
TEMPLATE = (
    "<|im_start|>system\n{% for m in messages if m.role == 'system' %}{{ m.content }}{% endfor %}"
    "<|im_end|>\n<|im_start|>user\n<|audio_start|><|audio_pad|><|audio_end|><|im_end|>\n"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
AUDIO = {
    "d_model": 64, "encoder_layers": 1, "encoder_attention_heads": 1, "encoder_ffn_dim": 64,
    "output_dim": 64, "downsample_hidden_size": 8, "n_window": 50, "n_window_infer": 800,
    "num_mel_bins": 128,
}  # fmt: skip
TEXT = {
    "hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2,
    "num_key_value_heads": 1, "head_dim": 64, "max_position_embeddings": 4096,
    "tie_word_embeddings": True,
}  # fmt: skip
ORIGINAL_NAMES = {
    r"^model\.multi_modal_projector\.linear_": "thinker.audio_tower.proj",
    r"^model\.audio_tower\.": "thinker.audio_tower.",
    r"^model\.language_model\.": "thinker.model.",
    r"^lm_head\.": "thinker.lm_head.",
}


def build(folder, texts=(), layout="original", shards=1, dtype=torch.float32):
    """Its tokenizer has whole words of `texts`. Each layout holds the same weights."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    ids, size = write_tokenizer(folder, texts, layout)
    text = {**TEXT, "vocab_size": size}
    config = Qwen3ASRConfig(
        audio_config=dict(AUDIO),
        text_config={**text, "rope_parameters": {"rope_type": "default", "rope_theta": 1e6}},
        audio_token_id=ids["<|audio_pad|>"],
        pad_token_id=ids["<|im_end|>"],
        eos_token_id=[ids["<|endoftext|>"], ids["<|im_end|>"]],
        architectures=["Qwen3ASRForConditionalGeneration"],
    )
    tensors = {name: x.to(dtype).clone() for name, x in _weights(config).items()}
    if layout == "native":
        config.save_pretrained(folder)
        del tensors["lm_head.weight"]
    else:
        _write(folder / "config.json", _original_config(text, ids))
        for pattern, name in ORIGINAL_NAMES.items():
            tensors = {re.sub(pattern, name, key): x for key, x in tensors.items()}
    _write_weights(folder, tensors, shards)
    generation = {"eos_token_id": config.eos_token_id, "pad_token_id": ids["<|endoftext|>"]}
    _write(folder / "generation_config.json", generation)
    extractor = "Qwen3ASRFeatureExtractor" if layout == "native" else "WhisperFeatureExtractor"
    features = {"feature_extractor_type": extractor, "feature_size": 128, "hop_length": 160}
    _write(folder / "preprocessor_config.json", features | {"processor_class": "Qwen3ASRProcessor"})
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    return folder


def write_tokenizer(folder, texts, layout="original"):
    """Gives the added tokens' ids, and a vocabulary size with spare rows, as the real one has."""
    tokenizer = Qwen2Tokenizer().backend_tokenizer
    tokenizer = type(tokenizer).from_str(
        json.dumps(json.loads(tokenizer.to_str()) | {"added_tokens": []})
    )
    alphabet = tokenizer.pre_tokenizer[1].alphabet()
    # Chinese is learnt in pairs of characters, or a whole clause would become one token.
    parts = [part for text in texts for part in re.findall(r"[\x00-\x7f]+|..?", text)]
    trainer = trainers.BpeTrainer(vocab_size=4000, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([WORDS, *parts], trainer)
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.add_tokens([AddedToken("<asr_text>", normalized=False)])
    if layout == "native":
        tokenizer.save(str(folder / "tokenizer.json"))
    else:
        tokenizer.model.save(str(folder))  # vocab.json and merges.txt
    added = tokenizer.get_added_tokens_decoder()
    named = {"audio_token": "pad", "audio_bos_token": "start", "audio_eos_token": "end"}
    settings = {
        "tokenizer_class": "Qwen2Tokenizer",
        "eos_token": "<|im_end|>",
        "pad_token": "<|endoftext|>",
        "extra_special_tokens": {key: f"<|audio_{name}|>" for key, name in named.items()},
        "added_tokens_decoder": {index: token.__getstate__() for index, token in added.items()},
    }
    _write(folder / "tokenizer_config.json", settings)
    return {token.content: index for index, token in added.items()}, max(added) + 4


def _weights(config):
    """Larger than transformers would draw them, so that the audio matters from the start."""
    random = torch.Generator().manual_seed(0)
    model = Qwen3ASRForConditionalGeneration(config).requires_grad_(False)
    for name, weight in model.named_parameters():
        if weight.dim() > 1:
            gain = 2.5 if "conv" in name or "embed" in name else 0.7
            weight.normal_(0, gain * weight[0].numel() ** -0.5, generator=random)
        elif name.endswith("bias"):
            weight.normal_(0, 0.05, generator=random)
    return model.state_dict()


def _original_config(text, ids):
    rope = {"rope_type": "default", "mrope_section": [12, 10, 10], "mrope_interleaved": True}
    thinker = {
        "model_type": "qwen3_asr",
        "audio_config": {**AUDIO, "model_type": "qwen3_asr_audio_encoder"},
        "text_config": {**text, "model_type": "qwen3", "rope_theta": 1e6, "rope_scaling": rope},
        "audio_token_id": ids["<|audio_pad|>"],
        "audio_start_token_id": ids["<|audio_start|>"],
        "audio_end_token_id": ids["<|audio_end|>"],
    }
    architectures = ["Qwen3ASRForConditionalGeneration"]
    return {"model_type": "qwen3_asr", "architectures": architectures, "thinker_config": thinker}


def _write_weights(folder, tensors, shards):
    files = [f"model-{n + 1:05}-of-{shards:05}.safetensors" for n in range(shards)]
    files = files if shards > 1 else ["model.safetensors"]
    places = {name: files[index % shards] for index, name in enumerate(tensors)}
    for file in files:
        held = {name: x for name, x in tensors.items() if places[name] == file}
        save_file(held, folder / file, {"format": "pt"})
    if shards > 1:
        _write(folder / "model.safetensors.index.json", {"metadata": {}, "weight_map": places})


def _write(path, value):
    path.write_text(json.dumps(value, indent=1))
