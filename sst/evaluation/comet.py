"""COMET, in its own environment: its pinned libraries cannot be installed beside ours."""

import json
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from sst.errors import ConfigError, InputError, ModelError
from sst.evaluation.environments import create_venv, python_in
from sst.evaluation.metrics import Measures, mean

if TYPE_CHECKING:  # `sst install-comet` works without the `eval` extra
    from sst.evaluation.metrics.resegment import Cut

VARIABLE = "SST_COMET_ENV"
# It imports pkg_resources, which setuptools has since dropped.
REQUIREMENTS = ("unbabel-comet==2.2.7", "setuptools<81")
_READY = ".ready"


def folder() -> Path:
    return Path(os.environ.get(VARIABLE) or user_cache_path("sst") / "comet")


def python() -> Path:
    if not (folder() / _READY).exists():
        raise ConfigError(f"COMET is not installed in {folder()}: run `sst install-comet` once")
    return python_in(folder())


def install() -> None:
    create_venv(folder(), *REQUIREMENTS)
    (folder() / _READY).touch()


def comet(cuts: Iterable["Cut"], model: str) -> Measures:
    """Scores the segments. A local checkpoint may not be COMET, so it gets another key."""
    samples = [
        {"src": cut.segment.text, "mt": cut.hypothesis, "ref": cut.reference}
        for cut in cuts
        if cut.reference
    ]
    if not samples:
        return {}
    if not all(sample["src"] for sample in samples):
        raise InputError("COMET needs the reference's source text too, and a segment has none")
    name = "checkpoint_score" if Path(model).is_file() else "comet"
    signature = f"model:{model}|{REQUIREMENTS[0].replace('==', ':')}"
    return {name: mean([100 * score for score in _predict(samples, model)], signature)}


def _predict(samples: list[dict[str, str | None]], model: str) -> list[float]:
    with TemporaryDirectory() as scratch:
        request, reply = Path(scratch, "samples.json"), Path(scratch, "scores.json")
        request.write_text(json.dumps(samples))
        worker = Path(__file__).with_name("comet_worker.py")
        done = subprocess.run(
            [python(), "-P", worker, model, request, reply],
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode:
            cause = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
            raise ModelError(f"cannot fetch or run the COMET model {model}: {cause}")
        scores: list[float] = json.loads(reply.read_text())
        return scores
