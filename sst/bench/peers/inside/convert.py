"""Saves the hub's Whisper for torch and for CTranslate2. Arguments: its name, and a folder."""

import sys
from pathlib import Path

from ctranslate2.converters import TransformersConverter
from huggingface_hub import snapshot_download

name, folder = sys.argv[1], Path(sys.argv[2])
snapshot = snapshot_download(name, allow_patterns=["*.json", "*.txt", "model.safetensors"])
converter = TransformersConverter(snapshot, copy_files=["tokenizer.json"])
converter.convert(str(folder / "ctranslate2"), quantization="int8", force=True)
(folder / "torch").unlink(missing_ok=True)
(folder / "torch").symlink_to(snapshot)
