"""What `sst translate` costs, English to German, when it runs as fast as it can."""

import json
import sys
from statistics import mean

from eval.live import Form
from eval.processes import Process, started
from eval.workbench import Rows, Workbench, audio_of, size_of
from sst.evaluation.reference import Reference
from sst.evaluation.scoring import score_all


def cost(bench: Workbench) -> Rows:
    warm_up(bench)
    references = bench.live_recordings()
    logs, processes, busy = zip(*(_translate(bench, each) for each in references), strict=True)
    size = size_of(references)
    spent = {
        "cpu_per_audio_s": round(sum(busy) / size["audio_s"], 3),
        "peak_gb": round(max(process.peak_gb for process in processes), 3),
        "start_up_s": round(mean(process.start_up_s for process in processes), 2),
    }
    return {"balanced": score_all(zip(logs, references, strict=True)).to_dict() | spent | size}


def warm_up(bench: Workbench) -> None:
    """The very first run downloads and converts the weights, which no later start does."""
    _translate(bench, bench.warm_up_audio())


def sst_command(bench: Workbench, *arguments: object) -> list[object]:
    return [sys.executable, "-m", "sst", *arguments, *(["--threads", 1] * bench.is_trial)]


def _translate(bench: Workbench, reference: Reference) -> tuple[list[Form], Process, float]:
    options = ("--from", "en", "--to", "de", "--format", "jsonl")
    command = sst_command(bench, "translate", audio_of(reference), *options)
    events: list[Form] = []
    with started(command, bench.work / "translate.log", bench.is_trial, piped=True) as process:
        for line in process.child.stdout or []:
            if not events:
                process.mark_ready()
            events.append(json.loads(line))
            process.note_memory()
        busy_s = process.busy_s()
        if process.child.wait():
            raise process.failure()
    return events, process, busy_s
