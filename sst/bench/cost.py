"""The CPU time of the whole cascade, as `sst translate` runs it."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from sst.audio.synthesis import write_wav
from sst.bench import Form, Row
from sst.bench.lag import fell_behind
from sst.bench.rig import Rig
from sst.bench.talks import Talk, length_s


def paced(rig: Rig, talks: Sequence[Talk]) -> tuple[Row, list[list[Form]]]:
    rig.say("the cascade at the pace of speech, on one thread")
    return _cost(rig, talks, "--realtime", "--set", "threads=1")


def flat_out(rig: Rig, talks: Sequence[Talk]) -> tuple[Row, list[list[Form]]]:
    rig.say("the cascade as fast as it runs")
    return _cost(rig, talks)


def _cost(rig: Rig, talks: Sequence[Talk], *options: str) -> tuple[Row, list[list[Form]]]:
    """A process for each talk. Its start-up counts for nothing but `start_up_s`."""
    rows, logs = zip(*(_translate(rig, talk, options) for talk in talks), strict=True)
    audio_s = length_s(talks)
    cpu_s = sum(row["cpu_per_audio_s"] * row["audio_s"] for row in rows)
    row = {
        "audio_s": round(audio_s, 3),
        "cpu_per_audio_s": round(cpu_s / audio_s, 4),
        "rtf": round(sum(log[-1]["wall_s"] for log in logs) / audio_s, 4),
        "behind": fell_behind(logs),
        "peak_gb": max(row["peak_gb"] for row in rows),
        "start_up_s": round(mean(row["start_up_s"] for row in rows), 2),
    }
    return row, list(logs)


def _translate(rig: Rig, talk: Talk, options: Sequence[str]) -> tuple[Row, list[Form]]:
    languages = ["--from", rig.source, *(word for to in rig.targets for word in ("--to", to))]
    events: list[Form] = []
    with TemporaryDirectory() as folder:
        write_wav(audio := Path(folder, "talk.wav"), talk.samples)
        arguments = audio, *languages, "--format", "jsonl", *options
        with rig.run("translate", *arguments, piped=True) as process:
            for line in process.child.stdout or []:
                if not events:
                    process.mark_ready()
                events.append(json.loads(line))
                if events[-1]["type"] == "session.end":
                    row = process.spent(talk.seconds)
            if process.child.wait():
                raise process.failure()
    return row, events
