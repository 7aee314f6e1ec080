import json
import os
import subprocess
from pathlib import Path

import pytest

from sst.evaluation import comet
from sst.evaluation.datasets import read_reference


@pytest.fixture
def scoring(tmp_path, talk, oracle):
    log = oracle(read_reference(talk), "de").save(tmp_path / "log.jsonl")
    return "score", log, "--reference", talk


def test_without_its_environment_it_names_the_command(scoring, tmp_path, monkeypatch, command):
    monkeypatch.setenv(comet.VARIABLE, str(tmp_path / "nowhere"))
    status, out, message = command(*scoring, "--comet")
    assert (status, out) == (2, "")
    assert "sst install-comet" in message


@pytest.mark.skipif(comet.VARIABLE not in os.environ, reason="`make test-comet` runs it")
def test_a_local_checkpoint_scores_each_segment_and_is_not_called_comet(scoring, tmp_path, command):
    builder = Path(__file__).with_name("tiny_comet.py")
    subprocess.run([comet.python(), builder, tmp_path], check=True)
    status, out, message = command(*scoring, "--comet", tmp_path / "checkpoints" / "model.ckpt")
    assert status == 0, message
    scores = json.loads(out)
    low, high = scores["intervals"]["checkpoint_score"]
    assert low < scores["checkpoint_score"] < high
    assert "comet" not in scores
