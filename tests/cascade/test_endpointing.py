import pytest

from sst.asr.stream import Word
from sst.cascade.endpointing import ends_sentence, is_too_long


@pytest.mark.parametrize("text", ["Go.", "Why?", 'He said "no."', "好。", "in 2020.", "So do I."])
def test_sentence_ends(text):
    assert ends_sentence(text, "en")


@pytest.mark.parametrize("text", ["", "Ask Mr.", "in the U.S.", "John F.", "well...", "yes,"])
def test_other_stops(text):
    assert not ends_sentence(text, "en")


def test_a_german_ordinal_ends_nothing():
    assert not ends_sentence("am 3.", "de")
    assert ends_sentence("chapter 3.", "en")


@pytest.mark.parametrize(
    ("text", "end_s", "gap_s", "is_cut"),
    [("so,", 5, 1, False), ("so,", 15, 0, True), ("so", 15, 0.5, True), ("so", 19, 0, False)],
)
def test_a_long_line_is_cut_at_a_break(text, end_s, gap_s, is_cut):
    word = Word(" we", end_s + gap_s, end_s + gap_s + 0.2)
    assert is_too_long(Word(text, 0, end_s), word, 20) == is_cut
