from itertools import pairwise

import pytest

import sst

TALK = (
    "Good morning, and thank you all for coming. Today we want to talk about the future of our "
    "city. Last year we built three new schools and a large hospital."
)


@pytest.fixture(scope="session")
def talk(speak):
    return speak(TALK, pause_s=0.5)


@pytest.fixture(scope="session")
def said():
    return TALK


@pytest.fixture(scope="session")
def talk_events(pipeline, talk):
    return list(pipeline.run(talk))


@pytest.fixture(scope="session")
def text_of():
    def text(events, kind=sst.Source):
        lines = {}
        for event in events:
            if isinstance(event, kind):
                lines[event.line] = lines.get(event.line, "") + event.text
        return " ".join(lines.values())

    return text


@pytest.fixture(scope="session")
def check_contract():
    """Asserts what holds for every session's events."""

    def check(events):
        assert [event.id for event in events] == list(range(1, len(events) + 1))
        kinds = [event.type for event in events]
        assert (kinds[0], kinds[-1]) == ("session.start", "session.end")
        assert kinds.count("session.start") == kinds.count("session.end") == 1
        assert all(a.audio_s <= b.audio_s and a.wall_s <= b.wall_s for a, b in pairwise(events))
        begun, ended = set(), []
        for event in events:
            if isinstance(event, sst.Source | sst.Target):
                assert event.line not in ended
                assert event.text.strip()
                if (event.line, event.lang) in begun:
                    assert not event.text[0].isalnum(), "a word was lengthened"
                begun.add((event.line, event.lang))
            if isinstance(event, sst.Source | sst.LineEnd):
                assert 0 <= event.start_s <= event.end_s <= event.audio_s
            if isinstance(event, sst.LineEnd):
                ended.append(event.line)
        assert ended == sorted({line for line, _ in begun}) == list(range(1, len(ended) + 1))

    return check
