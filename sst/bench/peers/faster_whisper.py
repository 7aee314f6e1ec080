"""Offline faster-whisper: untuned whisper-base, greedy, in int8 on one thread."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sst.audio.synthesis import write_wav
from sst.bench import Row
from sst.bench.peers.environment import Peers, run
from sst.bench.rig import Rig
from sst.bench.talks import Talk, length_s

PASSES = 3


class Clip(NamedTuple):
    audio: str
    language: str
    start: float
    end: float


class Transcript(NamedTuple):
    text: str
    cpu_s: float  # without the loading of the model or the file


def yardstick(rig: Rig, peers: Peers, talks: Sequence[Talk]) -> Row:
    """The CPU time of one pass over each whole talk: the median of several."""
    rig.say("faster-whisper, offline")
    with TemporaryDirectory() as folder:
        clips = [Clip(f"{folder}/{n}.wav", rig.source, 0, t.seconds) for n, t in enumerate(talks)]
        for clip, talk in zip(clips, talks, strict=True):
            write_wav(clip.audio, talk.samples)
        spent = [transcript.cpu_s for transcript in transcribe(peers, clips * PASSES)]
    cpu_s = sum(median(spent[number :: len(talks)]) for number in range(len(talks)))
    return {
        "audio_s": round(length_s(talks), 3),
        "cpu_per_audio_s": round(cpu_s / length_s(talks), 4),
        "version": peers.version("faster-whisper"),
    }


def transcribe(peers: Peers, clips: Sequence[Clip]) -> list[Transcript]:
    # NumPy's idle threads spin, which would count against it.
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with TemporaryDirectory() as folder:
        request, reply = Path(folder, "clips.json"), Path(folder, "transcripts.json")
        request.write_text(json.dumps([clip._asdict() for clip in clips]))
        run(peers.command("transcribe", peers.weights, request, reply), environment)
        return [Transcript(**each) for each in json.loads(reply.read_text())]
