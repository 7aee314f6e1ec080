"""Each behaviour that docs/testing.md promises has a test."""

import re
from pathlib import Path

TESTS = Path(__file__).parent


def test_each_of_the_twenty_is_listed_and_marks_a_test():
    manual = (TESTS.parent / "docs" / "testing.md").read_text("utf-8")
    sources = "\n".join(path.read_text("utf-8") for path in TESTS.rglob("test_*.py"))
    listed = re.findall(r"^\| (\d+) \|", manual, re.MULTILINE)
    marked = re.findall(r"^@pytest\.mark\.behaviour\((\d+)\)$", sources, re.MULTILINE)
    assert list(map(int, listed)) == sorted(set(map(int, marked))) == list(range(1, 21))
