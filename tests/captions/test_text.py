"""Plain text, and its notes on what is missing."""

from sst.captions.lines import OpenLines, lines_of
from sst.captions.talk import as_text
from sst.events import SessionWarning
from tests.captions.talks import damaged_talk, said, start


def test_what_is_missing_is_noted_where_it_belongs():
    assert "".join(as_text(damaged_talk())).split("\n\n") == [
        "We will not [cut short]\nWir werden [cut short]",
        "[audio lost]",
        "Thank you.\n[not translated]",
        "[unclear]\n",
    ]


def test_notes_leave_in_order_as_the_events_come():
    lines = OpenLines(with_notes=True)
    left = [line for event in damaged_talk() for line in lines.add(event)]
    assert left == lines_of(damaged_talk(), with_notes=True)
    assert [line.number for line in lines_of(damaged_talk())] == [1, 2]


def test_an_empty_translation_is_noted_only_if_it_was_lost():
    *words, end = said(2, "Yes.")
    events = [start(), *said(1, "Um."), *words, SessionWarning(code="skipped", message=""), end]
    assert list(as_text(events, ["de"])) == ["[not translated]\n"]
