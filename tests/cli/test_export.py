import json

import docx
import pytest
import srt

EVENTS = [
    {"type": "session.start", "source": "en", "targets": ["de"], "models": {}},
    {"type": "source", "line": 1, "lang": "en", "text": "Hello.", "start_s": 2, "end_s": 3},
    {"type": "speaker", "line": 1, "speaker": "Speaker01"},
    {"type": "target", "line": 1, "lang": "de", "text": "Grüß dich."},
    {"type": "line.end", "line": 1, "start_s": 2, "end_s": 3, "reason": "sentence"},
    {"type": "name", "speaker": "Speaker01", "name": "Ada"},
]


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "talk.jsonl").write_text("".join(json.dumps(e) + "\n" for e in EVENTS))
    return path


def test_each_format_is_made_from_a_log_even_without_its_end(command, log, tmp_path):
    (subtitle,) = srt.parse(command("export", log, "--format", "srt").out)
    assert (subtitle.content, subtitle.start.total_seconds()) == ("Ada: Grüß dich.", 2)
    assert "<v Ada>Hello." in command("export", log, "--format", "vtt", "--lang", "English").out
    assert command("export", log, "--format", "txt").out == "Ada: Hello.\nAda: Grüß dich.\n"
    assert command("export", log, "--format", "txt", "--lang", "de").out == "Ada: Grüß dich.\n"
    assert command("export", log, "--format", "docx", "-o", tmp_path / "a.docx").status == 0
    (table,) = docx.Document(tmp_path / "a.docx").tables
    assert [cell.text for cell in table.rows[1].cells][1:] == ["Ada", "Hello.", "Grüß dich."]


def test_bad_input_is_named_and_overwrites_nothing(command, log, tmp_path):
    (old := tmp_path / "old.srt").write_text("earlier work")
    words = "export", log, "--format", "srt", "-o"
    assert "only in en, de" in command(*words, old, "--lang", "fr").err
    assert "also an input" in command(*words, log).err
    log.write_text(log.read_text().replace('"Ada"', "7"))
    status, _, message = command(*words, old)
    assert (status, old.read_text()) == (2, "earlier work")
    assert f"{log}, line 6: name" in message
