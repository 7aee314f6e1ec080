"""Reading the events of a session that may have met an outage."""

import numpy as np

import sst
from tests.server.programs import wait_until


def lines_of(events, kind):
    lines = {}
    for event in events:
        if isinstance(event, kind):
            lines[event.line] = lines.get(event.line, "") + event.text
    return lines


def codes(events):
    """Of the warnings that came after the opening ones."""
    return [e.code for e in events if isinstance(e, sst.SessionWarning) and e.code != "untuned"]


def until_back(session):
    events = []

    def is_back():
        events.extend(session.feed(np.zeros(0, np.float32)))
        return not session.is_waiting

    wait_until(is_back)
    return events


def check_whole(events, reason):
    """No id is missing, and every line ends once, after all of its text."""
    assert [event.id for event in events] == list(range(1, len(events) + 1))
    assert (events[-1].type, events[-1].reason) == ("session.end", reason), events[-1]
    ended = []
    for event in events:
        assert getattr(event, "line", None) not in ended
        if isinstance(event, sst.LineEnd):
            ended.append(event.line)
    assert ended == list(lines_of(events, sst.Source))
