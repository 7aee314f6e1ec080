"""A base model's files, from the Hugging Face hub or a folder."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from sst.errors import ModelError
from sst.nn.ops import Array

_WEIGHTS = "model.safetensors"
_FILES = ("config.json", "generation_config.json", "tokenizer.json", _WEIGHTS)


class Checkpoint(Mapping[str, Array]):
    """Tensors by name, as float32, read from disk when asked for."""

    def __init__(self, name: str, model_type: str) -> None:
        self.name = name
        self._paths = {file: fetch(name, file) for file in _FILES}
        try:
            self.config = self._json("config.json")
            self.generation = self._json("generation_config.json")
            self._file = self._open()
        except (OSError, ValueError, SafetensorError) as error:
            raise ModelError(f"cannot read the model {name}: {error}") from None
        if self.config.get("model_type") != model_type:
            found = self.config.get("model_type")
            raise ModelError(f"{name} is a {found} model, and a {model_type} model is needed here")
        self._names = frozenset(self._file.keys())

    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_file(str(self._paths["tokenizer.json"]))

    def fingerprint(self) -> str:
        """Changes whenever the weights do."""
        path = self._paths[_WEIGHTS].resolve()
        return f"{path}:{path.stat().st_size}:{path.stat().st_mtime_ns}"

    def shape(self, name: str) -> tuple[int, ...] | None:
        return tuple(self._file.get_slice(name).get_shape()) if name in self else None

    def lookup(self, name: str, rows: Sequence[int]) -> Array:
        """Some rows of a table, without reading the rest of it."""
        table = self._file.get_slice(name)
        return np.concatenate([table[row : row + 1] for row in rows], dtype=np.float32)

    def __getitem__(self, name: str) -> Array:
        if name not in self._names:
            raise KeyError(name)
        # A mapping of its own, so that the pages it touches are given back at once.
        return np.asarray(self._open().get_tensor(name), np.float32)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._names))

    def __len__(self) -> int:
        return len(self._names)

    def _open(self) -> Any:
        return safe_open(self._paths[_WEIGHTS], "numpy")

    def _json(self, file: str) -> dict[str, Any]:
        return dict(json.loads(self._paths[file].read_bytes()))


def fetch(model: str, file: str) -> Path:
    """One file of a model. The hub is asked only for what the cache lacks."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        if not (folder / file).is_file():
            raise ModelError(f"the model folder {model} has no {file}")
        return folder / file

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, file))
    except Exception as error:  # the hub's client raises its own, its transport's and the OS's
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"cannot download the model {model} ({cause}). Check the name and the connection, "
            "or set asr.model or mt.model to a folder that holds the model"
        ) from None
