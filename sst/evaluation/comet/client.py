"""Sending segments to COMET's process, and taking their scores back."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from sst.errors import InputError, ModelError
from sst.evaluation.analysis import Analysis
from sst.evaluation.comet import environment
from sst.evaluation.metrics.measure import Measures, mean


def comet(analyses: Sequence[Analysis], model: str) -> Measures:
    """A checkpoint file could hold any weights, so its score is not called COMET."""
    samples = [
        {"src": cut.segment.text, "mt": cut.hypothesis, "ref": cut.reference}
        for analysis in analyses
        for cut in analysis.cuts
        if cut.reference
    ]
    if not samples:
        return {}
    if not all(sample["src"] for sample in samples):
        raise InputError("COMET needs the reference's source text too, and a segment has none")
    name = "checkpoint_score" if Path(model).is_file() else "comet"
    signature = f"model:{model}|{environment.REQUIREMENTS[0].replace('==', ':')}"
    return {name: mean([100 * score for score in _predict(samples, model)], signature)}


def _predict(samples: list[dict[str, str | None]], model: str) -> list[float]:
    with TemporaryDirectory() as scratch:
        request, reply = Path(scratch, "samples.json"), Path(scratch, "scores.json")
        request.write_text(json.dumps(samples))
        worker = Path(__file__).with_name("worker.py")
        done = subprocess.run(
            [environment.python(), "-P", worker, model, request, reply],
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
