"""A base model's tensors, for the networks in this package."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from sst.errors import ModelError
from sst.models.hub import fetch, stamp
from sst.runtime.ops import Array, Weights

_WEIGHTS = "model.safetensors"
_FILES = ("config.json", "generation_config.json", "tokenizer.json", _WEIGHTS)


class Checkpoint(Weights):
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
        return stamp(self._paths[_WEIGHTS])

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
