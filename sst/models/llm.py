"""The weights of models that transformers runs: strict loading, and merging an adapter in.

PyTorch is imported only where it is used, since a client of a remote model has none.
"""

import re
import shutil
from collections import UserDict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from logging import ERROR
from pathlib import Path
from typing import Any

import numpy as np

from sst.errors import ModelError
from sst.models.adapter import Adapter, Merged
from sst.models.hub import fetch_model, reading, weight_files
from sst.runtime.ops import Array, Weights


def load_model(
    kind: Any,
    name: str,
    adapter: Adapter | None,
    device: str,
    config: Any = None,
    key_mapping: Mapping[str, str] | None = None,
) -> Any:
    """`kind` is the model's class. It computes in float32, or in bfloat16 on a GPU that has it.

    transformers gives a missing tensor random values and goes on. Here that is an error.
    """
    import torch

    folder = fetch_model(name)
    is_half = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    with reading(name), _quiet_transformers():
        model, found = kind.from_pretrained(
            folder,
            config=config,
            key_mapping=dict(key_mapping) if key_mapping else None,
            dtype=torch.bfloat16 if is_half else torch.float32,
            trust_remote_code=False,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # so that they are listed, and named below
        )
        _refuse(name, "lacks", found["missing_keys"])
        _refuse(name, "has no place for", found["unexpected_keys"])
        _refuse(name, "has the wrong size of", [key for key, *_ in found["mismatched_keys"]])
        model.eval().requires_grad_(False)
        if adapter:
            _check_all_merged(adapter, _merge(adapter, dict(model.named_parameters())), name)
        return model.to(device)


def chosen_adapter(choice: str) -> Adapter | None:
    """The adapter that the `adapter` setting names. None is shipped for these models."""
    return None if choice in ("auto", "none") else Adapter.load(Path(choice).expanduser())


def save_merged(
    name: str, adapter: Adapter, out: Path, key_mapping: Mapping[str, str] | None = None
) -> None:
    """Write a copy of the model for a server, in its own layout, with the adapter merged in."""
    from safetensors.torch import load_file, save_file

    folder = fetch_model(name)
    shards, merged = weight_files(folder), set()
    if shards[0].suffix != ".safetensors":
        raise ModelError(f"{name} has no safetensors weights to merge an adapter into")
    if out.resolve() == folder.resolve():
        raise ModelError(f"the merged model needs a folder of its own, not {out}")
    out.mkdir(parents=True, exist_ok=True)
    for path in folder.iterdir():
        if path in shards:
            tensors = load_file(path)
            merged |= _merge(adapter, {_renamed(n, key_mapping): x for n, x in tensors.items()})
            save_file(tensors, out / path.name, {"format": "pt"})
        elif path.is_file():
            shutil.copyfile(path, out / path.name)
    _check_all_merged(adapter, merged, name)


class _TorchWeights(UserDict[str, Any], Weights):
    """PyTorch's tensors as the float32 arrays that `Merged` takes."""

    name = ""

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self.data[name].float())

    def fingerprint(self) -> str:
        return ""  # they are never compiled


def _merge(adapter: Adapter, weights: Mapping[str, Any]) -> set[str]:
    """Merge into PyTorch's tensors in place. Returns the names of the adapter's that were used."""
    merged, lora, used = Merged(_TorchWeights(weights), adapter), adapter.tensors, set()
    for name, weight in weights.items():
        b, a = (f"{name.removesuffix('.weight')}.lora_{half}" for half in "ba")
        if a in lora and b in lora and (len(lora[b]), lora[a].shape[1]) == weight.shape:
            weight.copy_(weight.new_tensor(merged[name]))
            used |= {a, b}
    return used


def _check_all_merged(adapter: Adapter, merged: set[str], name: str) -> None:
    if merged != adapter.tensors.keys():
        raise ModelError(f"the adapter is for {adapter.card['base']}, and does not fit {name}")


def _renamed(name: str, key_mapping: Mapping[str, str] | None) -> str:
    for pattern, replacement in (key_mapping or {}).items():
        name = re.sub(pattern, replacement, name)
    return name


def _refuse(name: str, fault: str, tensors: Collection[str]) -> None:
    if tensors:
        more = f" and {len(tensors) - 1} more" if len(tensors) > 1 else ""
        raise ModelError(f"the model {name} {fault} the tensor {min(tensors)}{more}")


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Turn off its progress bars and loading reports."""
    from transformers.utils import logging

    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(ERROR)
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]
