"""Writes checkpoints as float32 GGUF, so that llama.cpp holds the weights that we do."""

import json
from pathlib import Path

import gguf
import torch
from safetensors.torch import load_file

from sst.models.llm_tokenizer import LlmTokenizer

_POSITIONS = 1500  # of the audio encoder's table


def write_llama(folder: Path, path: Path) -> None:
    config = _config(folder)
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = load_file(folder / "model.safetensors")
    for name, tensor in tensors.items():
        # transformers rotates the two halves of a head, and llama.cpp's Llama neighbouring pairs.
        if count := heads.get(name.split(".")[-2]):
            tensors[name] = tensor.view(count, 2, -1, tensor.shape[1]).transpose(1, 2).flatten(0, 2)
    _write_decoder(folder, path, gguf.MODEL_ARCH.LLAMA, "smollm", config, tensors)


def write_qwen3_asr(folder: Path, path: Path, encoder_path: Path) -> None:
    """From the original layout."""
    config = _config(folder)["thinker_config"]
    stored = load_file(folder / "model.safetensors")
    tensors = {name.removeprefix("thinker."): tensor for name, tensor in stored.items()}
    audio = {name: tensors.pop(name) for name in list(tensors) if name.startswith("audio_tower.")}
    _write_decoder(folder, path, gguf.MODEL_ARCH.QWEN3, "qwen2", config["text_config"], tensors)
    _write_encoder(encoder_path, config["audio_config"], audio)


def _write_decoder(folder, path, architecture, splitter, config, tensors):
    writer = gguf.GGUFWriter(path, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    if "head_dim" in config:
        writer.add_key_length(config["head_dim"])
        writer.add_value_length(config["head_dim"])
    writer.add_layer_norm_rms_eps(config.get("rms_norm_eps", 1e-6))
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = LlmTokenizer(str(folder)).tokenizer
    added, size = tokenizer.get_added_tokens_decoder(), config["vocab_size"]
    tokens = [tokenizer.id_to_token(index) or f"[PAD{index}]" for index in range(size)]
    kinds = [gguf.TokenType.CONTROL if i in added else gguf.TokenType.NORMAL for i in range(size)]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges(list(map(" ".join, json.loads(tokenizer.to_str())["model"]["merges"])))
    writer.add_eos_token_id(tokens.index("<|im_end|>"))
    writer.add_add_bos_token(False)
    _finish(writer, gguf.get_tensor_name_map(architecture, config["num_hidden_layers"]), tensors)


def _write_encoder(path, config, tensors):
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_clip_has_audio_encoder(True)
    writer.add_clip_audio_projector_type(gguf.VisionProjectorType.QWEN3A)
    writer.add_audio_projection_dim(config["output_dim"])
    writer.add_audio_embedding_length(config["d_model"])
    writer.add_audio_feed_forward_length(config["encoder_ffn_dim"])
    writer.add_audio_block_count(config["encoder_layers"])
    writer.add_audio_head_count(config["encoder_attention_heads"])
    writer.add_audio_num_mel_bins(config["num_mel_bins"])
    writer.add_audio_attention_layernorm_eps(1e-5)
    angles = torch.arange(_POSITIONS)[:, None] * torch.logspace(0, -4, config["d_model"] // 2)
    tensors["audio_tower.embed_positions.weight"] = torch.cat([angles.sin(), angles.cos()], 1)
    for name, tensor in tensors.items():
        if "conv2d" in name and name.endswith(".bias"):
            tensors[name] = tensor[:, None, None]
    _finish(writer, gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, 8), tensors)


def _finish(writer, names, tensors):
    for name, tensor in tensors.items():
        own = names.get_name(name, (".weight", ".bias"))
        assert own, f"llama.cpp has no name for {name}"
        writer.add_tensor(own, tensor.float().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _config(folder):
    return json.loads((folder / "config.json").read_text("utf-8"))
