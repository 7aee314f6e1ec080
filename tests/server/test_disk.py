"""A disk that takes no more: by the kernel's limit on a file's size, or SQLite's on its pages."""

import json
import resource
import sys
from contextlib import closing

import pytest

from sst.events import Source
from sst.server.journal import Journal
from sst.server.refusals import DiskError
from sst.server.store import Store
from tests.server.test_store import ROOM

NEW = {"source": "en", "targets": ["de"]}


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process")
def test_only_the_session_that_speaks_ends_and_the_server_recovers(launch, weather, train):
    api = launch()
    room, quiet = api.create(), api.create()
    room.send(weather[: len(weather) * 3 // 4])
    unlimited = resource.prlimit(api.process.pid, resource.RLIMIT_FSIZE)
    with room.follow() as events:
        resource.prlimit(api.process.pid, resource.RLIMIT_FSIZE, (4096, unlimited[1]))
        reply = room.send(weather[len(weather) * 3 // 4 :] + train)
        seen = list(events)
    assert reply.status_code == 500
    assert [event["reason"] for event in seen[-2:]] == ["interrupted", "error"]
    assert "disk is full" in seen[-1]["message"]
    assert "disk is full" in reply.json()["message"]
    assert room.events() == seen
    assert api.get(room.path).json()["ended_at"]
    assert quiet.send(bytes(32_000)).json() == {"ack": 0}
    assert api.post("/v1/sessions", json=NEW).status_code == 507
    form = {"file": ("talk.wav", bytes(2 << 20))}
    assert api.post("/v1/audio/transcriptions", files=form).json()["error"]["code"] == "disk"

    resource.prlimit(api.process.pid, resource.RLIMIT_FSIZE, unlimited)
    quiet.send(weather)
    assert quiet.end().json() == {"ack": 16_000 + len(weather) // 2}
    assert "weather" in quiet.words()
    assert api.create().end().status_code == 200
    assert room.events() == seen


def fill(store, journal):
    ((pages,),) = store._run("PRAGMA page_count")
    store._run(f"PRAGMA max_page_count = {pages + 1}")
    while True:
        journal.write(Source(line=1, lang="en", text=" word", start_s=0, end_s=1))


@pytest.mark.parametrize("then", ["a restart", "a delete"])
def test_an_end_that_found_no_room_is_kept_like_any_other(tmp_path, then):
    with closing(Store(tmp_path)) as store:
        journal = Journal(store, store.create(ROOM))
        with pytest.raises(DiskError):
            fill(store, journal)
        journal.end_in_error("no room " * 50)
        seen = store.page("room", 0)
        assert [event.id for event in seen] == list(range(1, len(seen) + 1))
        assert json.loads(seen[-1].json)["reason"] == "error"
        assert b"no room" in (tmp_path / "sst.reserve").read_bytes()
        if then == "a delete":
            store.erase("room")
            seen = []
    with closing(Store(tmp_path)) as store:
        for _ in range(2):
            assert (store.page("room", 0), store.unfinished()) == (seen, [])
            assert store.page("room", 3) == seen[3:]
            assert not store.is_live("room")
            store.tidy()
    assert not any((tmp_path / "sst.reserve").read_bytes())
