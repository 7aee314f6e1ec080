"""One clock for every live system: speak a recording into it, and time what a viewer gets."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from eval.processes import Process
from eval.workbench import Row, audio_of, size_of
from sst.audio.decode import load
from sst.audio.pacing import paced
from sst.evaluation.analysis import Analysis
from sst.evaluation.logfile import log_of
from sst.evaluation.reference import Reference
from sst.evaluation.scoring import pool

Form = dict[str, Any]
PATIENCE_S = 300  # for the next message of a system that has fallen far behind


def speak_into(
    reference: Reference,
    send: Callable[[bytes], object],
    finish: Callable[[], object],
    received: Iterable[Form],
) -> list[Form]:
    """`received`, each with its `wall_s` counted from when the first sample was spoken."""
    samples = load(audio_of(reference))
    with ThreadPoolExecutor(1) as viewer:
        arrivals = viewer.submit(lambda: [(time.monotonic(), form) for form in received])
        start = time.monotonic()
        for piece in paced([samples]):
            send(np.clip(np.rint(piece * 32768), -32768, 32767).astype("<i2").tobytes())
        finish()
        return [form | {"wall_s": max(at - start, 0.0)} for at, form in arrivals.result()]


def measure(
    server: Process, references: Sequence[Reference], session: Callable[[Reference], list[Form]]
) -> Row:
    """One session after another, on a server that is ready."""
    logs = [session(reference) for reference in references]
    size = size_of(references)
    server.note_memory()
    cost = {
        "cpu_per_audio_s": round(server.busy_s() / size["audio_s"], 3),
        "peak_gb": round(server.peak_gb, 3),
        "start_up_s": round(server.start_up_s, 2),
    }
    analyses = list(map(Analysis, map(log_of, logs), references))
    return pool(analyses, paced=True).to_dict() | cost | size
