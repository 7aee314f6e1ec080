"""The parts that count in audio consumed, so that a busy machine changes none of their figures."""

from collections.abc import Sequence

import numpy as np

import sst
from eval import spoken_ntrex as recipe
from eval.workbench import HELD_OUT, STREAMING, UNTUNED, Row, Rows, Workbench, presets
from sst.audio import SAMPLE_RATE, Samples
from sst.audio.decode import load
from sst.errors import InputError
from sst.evaluation.datasets.folder import Dataset
from sst.evaluation.log import log_of

_UNTUNED_OFFLINE = {"untuned offline": {**UNTUNED, "latency": "offline"}}
_SILENCE_S = 30


def librispeech(bench: Workbench) -> Rows:
    dataset = bench.speech("librispeech-other")
    return bench.run("librispeech", dataset, [], presets(*STREAMING, "offline"))


def larger_recogniser(bench: Workbench) -> Rows:
    points = {"balanced": {"asr.model": "openai/whisper-small"}}
    sets = {"en": "librispeech-other", "zh": "aishell", "de": "fleurs", "fr": "fleurs"}
    rows: Rows = {}
    for language, name in sets.items():
        folder = "whisper-small" if language == "en" else f"whisper-small-{language}"
        rows[language] = bench.run(folder, bench.speech(name, language), [], points)["balanced"]
    return rows


def aishell(bench: Workbench) -> Rows:
    return bench.run("aishell", bench.speech("aishell", "zh"), [], presets("balanced", "offline"))


def fleurs(bench: Workbench) -> Rows:
    rows: Rows = {}
    for language in ("de", "fr"):
        dataset = bench.speech("fleurs", language)
        done = bench.run(f"fleurs-{language}", dataset, [], presets("balanced", "offline"))
        rows |= {f"{language} {label}": row for label, row in done.items()}
    return rows


def ntrex(target: str, bench: Workbench) -> Rows:
    points = presets(*STREAMING, "offline") | _UNTUNED_OFFLINE
    return bench.run(f"ntrex-{target}", bench.ntrex(target), [target], points)


def spoken_ntrex(bench: Workbench) -> Rows:
    points = presets("balanced") | _UNTUNED_OFFLINE
    return bench.run("spoken-ntrex", spoken_talks(bench), ["de"], points)


def spoken_talks(bench: Workbench) -> Dataset:
    folder = bench.work / ("trial/spoken-ntrex" if bench.is_trial else "spoken-ntrex")
    if not folder.exists():
        talks, lines = (1, 1) if bench.is_trial else (3, 20)
        recipe.build(bench.corpus / "text" / "ntrex", folder, talks, lines, every=HELD_OUT)
    return bench.recordings(folder, "en")


def noise(bench: Workbench) -> Rows:
    folder = bench.corpus / "noise"
    if not (paths := sorted(folder.glob("*.flac"))[: 2 if bench.is_trial else None]):
        raise InputError(f"{folder} has no FLAC clips")
    pipeline = sst.Pipeline("en", [], settings=sst.load_settings(None, {"threads": 1}))
    return {
        "silence": _words_in(pipeline, [np.zeros(_SILENCE_S * SAMPLE_RATE, np.float32)]),
        "noise": _words_in(pipeline, list(map(load, paths))),
    }


def _words_in(pipeline: "sst.Pipeline", clips: Sequence[Samples]) -> Row:
    counts = [len(log_of(pipeline.run(clip)).units()) for clip in clips]
    return {
        "clips": len(clips),
        "audio_s": sum(map(len, clips)) / SAMPLE_RATE,
        "clips_with_text": sum(map(bool, counts)),
        "words": sum(counts),
    }
