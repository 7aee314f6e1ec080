import csv
import json
import subprocess
import sys

import pytest

from sst.evaluation.datasets import read_reference


@pytest.fixture
def log(tmp_path, talk, oracle):
    return oracle(read_reference(talk), "de").save(tmp_path / "log.jsonl")


def test_it_prints_one_object_and_loads_no_model(log, talk):
    code = (
        "import sys; from sst.cli.main import main; status = main(sys.argv[1:]);"
        "assert not {'torch', 'onnxruntime'} & set(sys.modules); sys.exit(status)"
    )
    words = [sys.executable, "-c", code, "score", log, "--reference", talk]
    scores = json.loads(subprocess.run(words, check=True, capture_output=True).stdout)
    assert (scores["wer"], scores["bleu"], scores["long_laal_s"]) == (0, 100, 4)
    assert scores["intervals"]["long_laal_s"] == [3, 5]
    assert "tok:13a" in scores["signature"]


def test_a_saved_sse_stream_from_windows_scores_the_same(log, talk, command):
    plain = command("score", log, "--reference", talk)
    rows = enumerate(log.read_text().splitlines(), start=1)
    frames = "".join(f"id: {n}\r\nevent: x\r\ndata: {row}\r\n\r\n: ping\r\n" for n, row in rows)
    log.write_bytes(frames.encode("utf-8-sig"))
    assert command("score", log, "--reference", talk) == plain


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b'{"type": "source", "line": 1', "not valid JSON"),
        (b'{"type": "source", "line": 1, "lang": "en"}', "text is missing"),
        (b'{"type": "line.end", "line": 1, "audio_s": NaN}', "audio_s"),
        (b'{"type": "line.end", "line": 0}', "line"),
        (b'{"type": "sorce", "line": 1, "lang": "en", "text": "a"}', "type 'sorce'"),
        (b'{"type": "target", "line": 1, "lang": "qq-x", "text": "a"}', "unknown language"),
        (b'{"type": "session.start"}', "a second session"),
        (b"[1, 2]", "an object"),
        (b"\xff\xfe", "not UTF-8"),
    ],
)
def test_a_malformed_log_is_named_with_its_line(log, talk, command, row, cause):
    rows = log.read_bytes().splitlines()
    log.write_bytes(b"\n".join([*rows[:2], row, *rows[2:]]))
    status, out, message = command("score", log, "--reference", talk)
    assert (status, out) == (2, "")
    assert message.startswith(f"sst: error: {log}, line 3: ")
    assert cause in message


def test_an_event_delivered_twice_is_refused(tmp_path, talk, events, command):
    path = events().source(1, "The", id=2).source(1, "The", id=2).save(tmp_path / "log.jsonl")
    assert (
        f"{path}, line 3: event 2 follows event 2" in command("score", path, "--reference", talk)[2]
    )


@pytest.mark.parametrize(
    ("data", "good", "bad", "cause"),
    [
        ("talk", '"end": 8.0', '"end": "late"', "segments[1].end"),
        ("talk", '"start": 9.0', '"start": -1', "segments[2].start"),
        ("talk", '"language": "en"', '"language": "elvish"', "unknown language"),
        ("talk", '"end": 8.0', '"end" 8.0', "not valid JSON"),
        ("realsi", '"sub_end_time": 11500', '"sub_end_time": null', "utterance[0].sub_end_time"),
    ],
)
def test_a_malformed_reference_is_named_with_its_line(
    request, log, command, data, good, bad, cause
):
    path = request.getfixturevalue(data)
    text = path.read_text("utf-8")
    path.write_text(text.replace(good, bad), "utf-8")
    line = text[: text.index(good)].count("\n") + 1
    status, _, message = command("score", log, "--reference", path)
    assert status == 2
    assert message.startswith(f"sst: error: {path}, line {line}: ")
    assert cause in message


def test_files_that_do_not_belong_together_are_refused(tmp_path, log, talk, events, command):
    assert (
        "no translation into French" in command("score", log, "--reference", talk, "--to", "fr")[2]
    )
    chinese = events("zh", []).save(tmp_path / "zh.jsonl")
    assert "is from Chinese" in command("score", chinese, "--reference", talk)[2]
    log.write_text("\n")
    assert "holds no events" in command("score", log, "--reference", talk)[2]


def test_the_rating_sheet_is_left_for_people_to_fill(tmp_path, realsi, oracle, command):
    made = oracle(read_reference(realsi), "zh")
    made[2]["text"] = "=" + made[2]["text"]
    log = made.save(tmp_path / "log.jsonl")
    _, out, _ = command("score", log, "--reference", realsi, "--export", tmp_path)
    with (tmp_path / "rating.csv").open(encoding="utf-8-sig", newline="") as sheet:
        rows = list(csv.DictReader(sheet))
    assert [row["translation"][:4] for row in rows] == ["'=我们", "它在一块", "谢谢大家"]
    assert {row["valid_fragments"] for row in rows} == {""}
    assert "vip" not in out.lower()
