"""Events and transcripts out."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest


def test_a_viewer_who_keeps_reconnecting_gets_each_event_once(api, weather):
    room = api.create()
    seen = []
    with ThreadPoolExecutor() as threads:
        threads.submit(lambda: (room.send(weather), room.end()))
        while not seen or seen[-1]["type"] != "session.end":
            # As a browser does: the first URL again, and a header that must win over it.
            with room.follow({"Last-Event-ID": str(len(seen))}, after=0) as events:
                seen += islice(events, 2)
    assert seen == room.events()


def test_a_finished_session_is_replayed_and_then_answers_204(api, weather_room):
    stored = weather_room.events()
    with weather_room.follow(after=3) as events:
        assert list(events) == stored[3:]
    assert api.get(f"{weather_room.path}/events?after={len(stored)}").status_code == 204


def test_the_tentative_tail_is_opt_in_and_never_stored(api, weather):
    room = api.create(latency="high")
    with room.follow(tentative=1) as with_tail, room.follow() as plain:
        assert next(with_tail) == next(plain)
        room.send(weather)
        room.end()
        with_tail, plain = list(with_tail), list(plain)
    assert any(event["type"] == "tentative" for event in with_tail)
    assert [event for event in with_tail if event["type"] != "tentative"] == plain
    assert plain == room.events()[1:]
    assert b"tentative" not in api.stored_bytes()


def test_an_event_that_cannot_be_stored_is_never_shown(serve, weather):
    api = serve()
    room, bystander = api.create(), api.create()
    api.sessions.store._run(
        f"CREATE TRIGGER full BEFORE INSERT ON events WHEN NEW.session = '{room.id}'"
        " AND NEW.type = 'target' BEGIN SELECT RAISE(FAIL, 'the disk is full'); END"
    )
    with room.follow() as events:
        assert room.send(weather + bytes(64_000)).status_code == 500
        seen = list(events)
    assert seen == room.events()
    assert [event["id"] for event in seen] == list(range(1, len(seen) + 1))
    assert [event["reason"] for event in seen[-2:]] == ["interrupted", "error"]
    assert "the disk is full" in seen[-1]["message"]
    assert bystander.send(bytes(3_200)).status_code == 200


def test_transcripts_by_language(weather_room):
    english, german = (
        "".join(event["text"] for event in weather_room.events(kind)).strip()
        for kind in ("source", "target")
    )
    assert weather_room.transcript(format="txt").text == f"{english}\n{german}\n"
    assert weather_room.transcript(format="txt", lang="German").text == f"{german}\n"
    rows = weather_room.transcript(lang="en").text.splitlines()
    assert {json.loads(row).get("lang") for row in rows} == {"en", None}


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        ("transcript?format=pdf", "'jsonl', 'txt'"),
        ("transcript?lang=fr", "'fr'"),
        ("events?after=-1", "after"),
        (f"events?after={10**30}", "after"),
    ],
)
def test_bad_queries_name_the_cause(api, route, cause):
    reply = api.get(f"{api.create().path}/{route}")
    assert reply.status_code == 400
    assert cause in reply.json()["message"]
