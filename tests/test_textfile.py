import pytest

from sst import textfile
from sst.errors import InputError
from sst.textfile import read_lines

LINES = ["Grüße aus Köln.", "", "One line,\u2028not two.", "你好。"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("ends_last_line", [True, False])
def test_lines_are_the_same_however_they_were_saved(tmp_path, encoding, newline, ends_last_line):
    path = tmp_path / "a.txt"
    path.write_bytes((newline.join(LINES) + newline * ends_last_line).encode(encoding))
    assert read_lines(path) == LINES


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1), ("utf-16-le", 1)])
def test_another_encoding_is_refused_with_its_line_and_the_remedy(tmp_path, encoding, line):
    path = tmp_path / "a.txt"
    path.write_bytes("Hello.\nGrüße.\n".encode(encoding))
    with pytest.raises(InputError, match=rf"a\.txt, line {line}: .*save it as UTF-8"):
        read_lines(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.txt: No such file"):
        read_lines(tmp_path / "absent.txt")


def test_the_size_limit_is_stated(tmp_path, monkeypatch):
    monkeypatch.setattr(textfile, "MAX_CHARACTERS", 10)
    path = tmp_path / "a.txt"
    path.write_text("12345\n1234")
    assert read_lines(path) == ["12345", "1234"]
    path.write_text("12345\n12345")
    with pytest.raises(InputError, match="limit of 10 characters"):
        read_lines(path)
