"""`sst translate-text` with the real translator."""

import json

import pytest

from sst.cli import display

TO_GERMAN = ("--from", "en", "--to", "de")


@pytest.fixture
def sentences(tmp_path, shared_weights):
    path = tmp_path / "a.txt"
    path.write_bytes(b"\xef\xbb\xbf\r\nThe weather is nice.\r\n \r\nMy brother is here.\r\n\r\n")
    return path


def test_each_row_translates_the_line_of_the_same_number(command, sentences, monkeypatch):
    monkeypatch.setattr(display, "LONG_LINES", 5)
    status, out, err = command("translate-text", sentences, *TO_GERMAN)
    rows = out.splitlines()
    assert (status, [bool(row) for row in rows]) == (0, [False, True, False, True, False])
    assert "Wetter" in rows[1]
    assert "Bruder" in rows[3]
    assert err.splitlines()[-1] == "sst: 100%, line 5 of 5"


def test_events_carry_the_line_number_and_the_words_read(command, sentences):
    out = command("translate-text", sentences, *TO_GERMAN, "--format", "jsonl").out
    events = [json.loads(row) for row in out.splitlines()]
    targets = [event for event in events if event["type"] == "target"]
    assert {event["line"] for event in targets} == {2, 4}
    assert {event["read"] for event in targets} <= {1, 2, 3, 4}
    assert not any("audio_s" in event for event in events)


def test_a_piped_line_is_answered_before_the_next_arrives(spawn):
    process = spawn("translate-text", "-", *TO_GERMAN, env={"PYTHONIOENCODING": "ascii"})
    process.stdin.write(b"The door is green.\n")
    process.stdin.flush()
    assert "ü" in process.stdout.readline().decode()
    process.stdin.close()
    assert (process.wait(), process.stderr.read()) == (0, b"")
