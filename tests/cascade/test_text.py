import pytest

import sst

LINES = ["The government wants to build more houses in the city.", "", "It rains. We stay at home"]


@pytest.fixture(scope="module")
def translator(engines):
    return sst.TextTranslator("English", ["de-DE"], engines=engines)


def test_lines_are_translated_while_they_are_read(translator):
    events = list(translator.run(LINES))
    assert [event.id for event in events] == list(range(1, len(events) + 1))
    assert [(e.line, e.read) for e in events if isinstance(e, sst.LineEnd)] == [(1, 10), (3, 6)]
    targets = [event for event in events if isinstance(event, sst.Target)]
    first, third = ("".join(e.text for e in targets if e.line == line) for line in (1, 3))
    assert first.startswith("Die Regierung")
    assert targets[0].read < 10
    assert ". Wir bleiben" in third
    assert "Hause" in third, "the last words of a line without a full stop are held back"


def test_later_words_change_nothing_committed(translator):
    def early(line):
        return [
            (e.read, e.text) for e in translator.run([line]) if e.type == "target" and e.read < 8
        ]

    assert early(LINES[0]) == early("The government wants to build more houses for the poor.") != []


def test_a_pair_without_an_adapter_works_and_says_so(engines, text_of):
    events = list(sst.TextTranslator("en", ["ro"], engines=engines).run(LINES[:1]))
    assert events[1].code == "untuned"
    assert "Guvernul" in text_of(events, sst.Target)


def test_an_endless_word_is_refused(translator):
    with pytest.raises(sst.InputError, match="line 2"):
        list(translator.run(["", "a" * 5000]))
