"""How fast this processor runs the int8 products that the models spend their time on."""

import hashlib
import math
import os
import platform
import time
from contextlib import suppress
from functools import cache

import numpy as np
from platformdirs import user_cache_path

from sst.errors import ConfigError
from sst.runtime.onnx_session import OnnxSession

SPEED_VARIABLE = "SST_CORE_SPEED"  # for a machine that gets less of a core than it measures
_ROWS, _INPUTS, _OUTPUTS = 56, 768, 3072  # a feed-forward layer of whisper-small, at one step
_TRIES = 40
_THREAD_SCALING = 0.7  # n threads are n ** this times as fast as one


def cores() -> int:
    """Those that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def call_speed(threads: int) -> float:
    """Billions of operations a second that one model call gets."""
    return float(core_speed() * min(threads, cores()) ** _THREAD_SCALING)


def core_speed() -> float:
    """Billions of operations a second on one core."""
    if stated := os.environ.get(SPEED_VARIABLE):
        with suppress(ValueError):
            if 0 < float(stated) < math.inf:
                return float(stated)
        raise ConfigError(f"{SPEED_VARIABLE} is {stated!r}, and should be a number such as 150")
    return _kept_speed()


@cache
def _kept_speed() -> float:
    """Measured once and kept on disk, so that every run on a machine chooses the same models."""
    machine = hashlib.sha256(repr(platform.uname()).encode()).hexdigest()[:16]
    path = user_cache_path("sst", appauthor=False) / "speed" / machine
    with suppress(OSError, ValueError):
        return float(path.read_text())
    speed = float(round(_measure()))
    with suppress(OSError):  # it is only measured again
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(speed))
    return speed


def _measure() -> float:
    """The best of many short tries, which other programs seldom all interrupt."""
    from sst.runtime.onnx_ops import trace

    weights = {"layer.weight": np.ones((_OUTPUTS, _INPUTS), np.float32)}
    graph = trace(lambda ops, inputs: {"y": ops.linear(inputs["x"], "layer")}, weights, "int8")
    product = OnnxSession(graph.SerializeToString(), threads=1)
    inputs, times = {"x": np.ones((_ROWS, _INPUTS), np.float32)}, []
    for _ in range(_TRIES):
        started = time.perf_counter()
        product(inputs)
        times.append(time.perf_counter() - started)
    return 2 * _ROWS * _INPUTS * _OUTPUTS / min(times) / 1e9
