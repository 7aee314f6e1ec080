"""Models that transformers runs, loaded strictly and with an adapter merged in."""

import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from logging import ERROR
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import AutoTokenizer
from transformers.utils import logging

from sst.errors import ModelError
from sst.models.adapter import Adapter
from sst.models.hub import fetch_model, weight_files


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
    folder = fetch_model(name)
    is_half = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    with _loading(name):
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


def load_tokenizer(name: str) -> Any:
    folder = fetch_model(name, weights=False)
    with _loading(name):
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def chosen_adapter(choice: str) -> Adapter | None:
    """The one that the `adapter` setting names. None is shipped for these models."""
    return None if choice in ("auto", "none") else Adapter.load(Path(choice).expanduser())


def save_merged(
    name: str, adapter: Adapter, out: Path, key_mapping: Mapping[str, str] | None = None
) -> None:
    """A copy of the model, in its own layout, with the adapter in its weights: for a server."""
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


def _merge(adapter: Adapter, weights: Mapping[str, Tensor]) -> set[str]:
    """In place. Gives the names of the adapter's tensors that it used."""
    used: set[str] = set()
    for name, weight in weights.items():
        pair = [f"{name.removesuffix('.weight')}.lora_{half}" for half in "ba"]
        if all(half in adapter.tensors for half in pair):
            b, a = (torch.tensor(adapter.tensors[half]).float() for half in pair)
            if (len(b), a.shape[1]) == weight.shape:
                weight.copy_(weight.float() + b @ a)
                used.update(pair)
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
def _loading(name: str) -> Iterator[None]:
    """Without transformers' bars and reports, and with one line for whatever it raises."""
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(ERROR)
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # its own, and those of safetensors, tokenizers and PyTorch
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"cannot read the model {name}: {cause}") from None
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]
