"""Bad input and usage: status 2, and one message that names the cause."""

import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, write_wav):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / "a.wav", np.zeros(16_000, np.float32))
    (tmp_path / "empty").touch()
    (tmp_path / "notes.mp3").write_text("These are only words.\n" * 50)
    (tmp_path / "latin.txt").write_bytes("Hello.\nCafé.\n".encode("cp1252"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "COMMAND"),
        ("transcribe a.wav", "transcribe"),
        ("translate --from en", "INPUT"),
        ("translate a.wav", "--from"),
        ("translate a.wav --mic --from en", "--mic"),
        ("translate absent.wav --from en", "absent.wav: No such file"),
        ("translate empty --from en", "empty is empty"),
        ("translate notes.mp3 --from en", "notes.mp3 is not audio"),
        ("translate . --from en", "directory"),
        ("translate a.wav --from elvish", "elvish"),
        ("translate a.wav --from en --to de,elvish", "elvish"),
        ("translate a.wav --from en --to English", "both name English"),
        ("translate a.wav --from en --latency instant", "instant"),
        ("translate a.wav --from en --threads -1", "threads"),
        ("translate a.wav --from en --set mt.tua=1", "mt.tau"),
        ("translate a.wav --from en --config absent.toml", "absent.toml"),
        ("translate a.wav --from en -o a.wav", "also an input"),
        ("translate a.wav --from en -o absent/a.txt", "no directory absent"),
        ("translate-text notes.mp3 --from en", "--to"),
        ("translate-text notes.mp3 --from en --to nv", "Navajo"),
        ("translate-text absent.txt --from en --to de", "absent.txt: No such file"),
        ("translate-text empty --from en --to de", "empty is empty"),
        ("translate-text latin.txt --from en --to de", "line 2: not UTF-8"),
        ("serve --set server.source=elvish", "elvish"),
    ],
)
def test_one_message_names_the_cause(command, words, cause):
    status, out, err = command(*words.split())
    assert (status, out) == (2, "")
    assert cause.lower() in err.lower()
    assert len(err.splitlines()) == 1


def test_a_refused_run_leaves_an_existing_output_alone(command, tmp_path):
    (tmp_path / "old.txt").write_text("kept")
    assert command("translate", "empty", "--from", "en", "-o", "old.txt").status == 2
    assert (tmp_path / "old.txt").read_text() == "kept"


@pytest.fixture
def empty_hub(tmp_path):
    """The environment of a machine with no model yet, and a hub that refuses them all."""

    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(403)

        do_HEAD = do_GET  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,)).start()
        yield {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "XDG_CACHE_HOME": str(tmp_path / "cache"),
            "no_proxy": "127.0.0.1",
        }
        hub.shutdown()
    assert all("/resolve/" in path for path in asked), "the hub is asked only for files"


@pytest.mark.parametrize(
    ("words", "model"),
    [
        ("translate a.wav --from en", "openai/whisper-base"),
        ("serve --port 0 --data data", "google-t5/t5-small"),
    ],
)
def test_a_model_that_cannot_be_downloaded_is_named(spawn, empty_hub, words, model):
    process = spawn(*words.split(), env=empty_hub, text=True)
    out, err = process.communicate()
    assert (process.returncode, out) == (2, "")
    assert f"cannot download the model {model}" in err.splitlines()[-1]
    assert "Traceback" not in err


def test_help_loads_no_runtime():
    words = [sys.executable, "-X", "importtime", "-m", "sst", "translate", "--help"]
    result = subprocess.run(words, capture_output=True, text=True, check=True)
    imported = {row.rpartition("|")[2].strip() for row in result.stderr.splitlines()}
    assert "--realtime" in result.stdout
    assert "argparse" in imported
    assert not imported & {"av", "numpy", "onnxruntime", "torch"}


def test_a_missing_extra_is_named_with_its_install_command():
    code = "import sys; sys.modules['jiwer'] = None; from sst.cli.main import main; exit(main())"
    words = [sys.executable, "-c", code, "score", "log.jsonl", "--reference", "talk.json"]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "pip install '.[eval]'" in result.stderr
