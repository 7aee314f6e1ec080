"""How long a warm server takes to be ready, and `sst --help` to answer."""

import subprocess
import time
from statistics import median

from sst.bench import Row
from sst.bench.rig import SST, Rig

REPEATS = 3


def warm_up(rig: Rig) -> None:
    """The very first start downloads and converts the weights, which no later one does."""
    rig.say("a first start, which may download and convert the models")
    _start(rig)


def start_up(rig: Rig) -> Row:
    """Medians, each from the launch of Python."""
    rig.say("start-up")
    ready_s, rest_mb = zip(*(_start(rig) for _ in range(REPEATS)), strict=True)
    return {
        "ready_s": round(median(ready_s), 2),
        "help_s": round(median(_help_s(rig) for _ in range(REPEATS)), 3),
        "rest_mb": round(median(rest_mb)),
    }


def _start(rig: Rig) -> tuple[float, float]:
    with rig.serve() as (server, _):
        return server.start_up_s, server.rest_mb


def _help_s(rig: Rig) -> float:
    started = time.monotonic()
    subprocess.run([*SST, "--help"], env=rig.environment, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - started
