"""Each behaviour that docs/testing.md promises has a test."""

import ast
import re
from pathlib import Path

TESTS = Path(__file__).parent


def marked_in(source):
    """The behaviours that mark a test. A mark on any other function counts for nothing."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_"):
            for mark in node.decorator_list:
                if isinstance(mark, ast.Call) and ast.unparse(mark.func) == "pytest.mark.behaviour":
                    yield ast.literal_eval(mark.args[0])


def test_each_of_the_twenty_is_listed_and_marks_a_test():
    manual = (TESTS.parent / "docs" / "testing.md").read_text("utf-8")
    listed = re.findall(r"^\| (\d+) \|", manual, re.MULTILINE)
    marked = {n for path in TESTS.rglob("test_*.py") for n in marked_in(path.read_text("utf-8"))}
    assert list(map(int, listed)) == sorted(marked) == list(range(1, 21))


def test_a_mark_on_a_helper_does_not_count():
    source = "@pytest.mark.behaviour(4)\ndef {}(): ..."
    assert [list(marked_in(source.format(name))) for name in ("state", "test_it")] == [[], [4]]
