"""Turns networks into programs: int8 ONNX on the CPU, compiled once and kept; PyTorch on CUDA."""

import ctypes.util
import hashlib
import inspect
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from sst.errors import ConfigError, ModelError
from sst.runtime.calls import Program
from sst.runtime.onnx_session import OnnxSession
from sst.runtime.ops import Array, Network, Precision, Weights

_MOST_THREADS = 4  # the calls are small, and gain nothing from more
_LARGE_CARD = 11 * 2**30  # bytes, which a 12 GB card has


@dataclass(frozen=True)
class Runtime:
    device: str
    threads: int

    @classmethod
    def choose(cls, device: str, threads: int) -> "Runtime":
        if device != "cpu" and _has_cuda():
            return cls("cuda", threads)
        if device == "cuda":
            raise ConfigError("device is 'cuda', but PyTorch finds no CUDA device here")
        return cls("cpu", threads or max(min((os.cpu_count() or 1) // 2, _MOST_THREADS), 1))

    @property
    def hardware(self) -> str:
        """For the catalogue: a card too small for two large models gets those of a CPU."""
        if self.device != "cuda":
            return self.device
        import torch

        return "cuda" if torch.cuda.get_device_properties(0).total_memory >= _LARGE_CARD else "cpu"

    def programs(self, weights: Weights, precision: Precision, *networks: Network) -> list[Program]:
        """`precision` is that of the CPU."""
        if self.device == "cuda":
            from sst.runtime.torch_ops import TorchOps

            ops = TorchOps(weights, "cuda")
            return [partial(ops.run, network) for network in networks]
        version = f"{weights.fingerprint()}:{precision}"
        paths = [_compiled_path(network, weights.name, version) for network in networks]
        for network, path in zip(networks, paths, strict=True):
            if not path.exists():
                _compile(network, weights, precision, path)
        return [OnnxSession(path, self.threads) for path in paths]


def _compiled_path(network: Network, model: str, version: str) -> Path:
    """It changes with the weights, and with the code that the graph is traced from."""
    digest, source = hashlib.sha256(version.encode()), Path(inspect.getfile(network))
    for code in (source, source.with_name("gate.py"), Path(__file__).with_name("onnx_ops.py")):
        digest.update(code.read_bytes())
    name = f"{Path(model).name}-{network.__name__}-{digest.hexdigest()[:16]}.onnx"
    return user_cache_path("sst", appauthor=False) / "compiled" / name


def _compile(
    network: Network, weights: Mapping[str, Array], precision: Precision, path: Path
) -> None:
    from sst.runtime.onnx_ops import trace

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name("lock")):
            if not path.exists():  # another process may have held the lock to make it
                unfinished = path.with_suffix(".partial")
                unfinished.write_bytes(trace(network, weights, precision).SerializeToString())
                unfinished.replace(path)
    except OSError as error:
        raise ModelError(f"cannot keep the compiled model in {path.parent}: {error}") from None


def _has_cuda() -> bool:
    # Importing PyTorch costs seconds and memory, so ask it only where there is a driver.
    if not (ctypes.util.find_library("cuda") or ctypes.util.find_library("nvcuda")):
        return False
    import torch

    return torch.cuda.is_available()
