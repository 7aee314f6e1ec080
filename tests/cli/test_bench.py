"""`sst bench` on a few seconds of speech. Nothing here asserts a speed."""

import json

import pytest

from sst.bench import start_up
from sst.bench.report import as_text


@pytest.fixture(scope="module")
def sentence(tmp_path_factory, speak, write_wav):
    path = tmp_path_factory.mktemp("bench") / "sentence.wav"
    return write_wav(path, speak("The weather is very nice today."))


def test_a_trial_of_our_own_parts(command, sentence, tmp_path, monkeypatch):
    monkeypatch.setattr(start_up, "REPEATS", 1)
    small = ("--sessions", 2, "--viewers", 20, "--minutes", 0.1, "--peers", tmp_path)
    elsewhere = ("--set", "server.store_url=nonsense://", "--set", "server.max_sessions=1")
    result = command("bench", sentence, "--parts", "all", "--format", "json", *small, *elsewhere)
    assert result.status == 0, result.err
    report = json.loads(result.out)

    stages = report["stages"]
    models = {"recogniser, encoding", "recogniser, decoding", "translator"}
    assert set(stages) == {"VAD", *models, "the rest"}
    assert all(stages[name]["calls_per_audio_s"] for name in models)
    assert report["start-up"]["ready_s"] > 0
    assert all(row["cpu_per_audio_s"] > 0 for row in report["cost"].values())
    (run,) = report["sessions"]["runs"]
    assert (run["sessions"], run["lag_from"]) == (2, "end_s")
    assert run["audio_s"] == pytest.approx(2 * report["audio_s"], abs=0.01)
    assert report["viewers"]["watched"]["complete"] == 20
    assert all(row["words"] for row in report["long"].values())
    assert report["long"]["2"]["fresh_cpu_per_audio_s"] > 0
    assert report["skipped"] == ["faster-whisper", "whisperlivekit"]

    text = as_text(report)
    assert all(words in text for words in ("2 at once", "end_s", "--install-peers"))


def test_a_model_that_cannot_load_is_named(command, sentence, tmp_path):
    result = command("bench", sentence, "--set", f"asr.adapter={tmp_path / 'absent'}")
    assert (result.status, result.out) == (2, "")
    assert "absent" in result.err.splitlines()[-1]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--parts", "cost,speed"], "no part is called 'speed'"),
        (["--sessions", "2,0"], "'0' is not a whole number from 1 to 256"),
        (["--seconds", "nan"], "'nan' is not a number"),
        (["--from", "de"], "name a recording in de"),
        (["--set", "mt.tao=1"], "unknown setting"),
        (["absent.wav"], "absent.wav"),
    ],
)
def test_bad_input_is_refused(command, words, cause):
    result = command("bench", *words)
    assert result.status == 2
    assert cause in result.err


def test_a_bare_install_has_speech_to_measure_with(spawn, tmp_path):
    for extra in ("piper", "jiwer", "sacrebleu", "scipy", "omnisteval", "matplotlib"):
        (tmp_path / f"{extra}.py").write_text("raise ImportError")
    words = "bench", "--parts", "stages", "--seconds", 3
    process = spawn(*words, env={"PYTHONPATH": str(tmp_path)}, text=True)
    out, err = process.communicate()
    assert process.returncode == 0, err
    assert "3 s of synthetic speech" in out
    assert "translator" in out
    assert "[1/1] the cost of each stage" in err
