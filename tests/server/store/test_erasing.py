"""What is deleted, or has been kept for long enough, leaves no byte on the disk."""

import random
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from sst.server.store.base import EncodedEvent
from sst.server.store.sqlite import SqliteStore
from tests.server.store.test_stores import ROOM


def holds(folder, trace):
    """A file may vanish meanwhile, when the store writes it anew."""
    while True:
        with suppress(FileNotFoundError):
            return any(trace.encode() in p.read_bytes() for p in folder.rglob("*") if p.is_file())


def test_no_copy_stays_where_sqlite_moved_a_row_from(tmp_path):
    """In one shared table, three of these sessions would leave text despite `secure_delete`."""
    chance = random.Random(0)
    names = [f"{chance.getrandbits(128):032x}" for _ in range(30)]
    with closing(SqliteStore(tmp_path)) as store:
        leases = {name: store.create(replace(ROOM, id=name)) for name in names}
        for name in names:
            store.save_attachment(name, "glossary", f"<{name[:6]}>" * chance.randint(1, 2000))
        written = {name: [] for name in names}
        for _ in range(5000):
            events = written[name := chance.choice(names)]
            text = f"<{name[:6]}>" * chance.randint(15, 35)
            events.append(EncodedEvent(len(events) + 1, "source", text))
            store.append(leases[name], events[-1])
        for name in names:
            assert store.page(name, 0) == written[name]
            store.erase(name)
            assert not holds(tmp_path, f"<{name[:6]}>")
            assert not holds(tmp_path, name)
            assert store._run("PRAGMA integrity_check") == [("ok",)]


def test_a_backup_that_is_reading_only_delays_it(tmp_path):
    with (
        closing(SqliteStore(tmp_path)) as store,
        closing(sqlite3.connect(tmp_path / "sst.db")) as backup,
    ):
        store.append(store.create(ROOM), EncodedEvent(1, "source", "confidential"))
        backup.executescript("BEGIN; SELECT * FROM session_index;")
        store.erase("room")
        assert store.find("room") is None
        assert holds(tmp_path, "confidential")
        backup.rollback()
        store.tidy()
        assert not holds(tmp_path, "confidential")


@pytest.mark.parametrize("kind", ["sqlite", "shared"])
def test_an_ended_session_is_erased_after_its_time(serve, request, until, kind):
    valkey = request.getfixturevalue("valkey") if kind == "shared" else None
    api = serve(retention_days=0.2 / 86_400, store_url=valkey.url if valkey else "")
    folder, live = valkey.folder if valkey else api.data, api.create(title="Open day")
    for title in ("First merger", "Second merger"):  # the second meets a rewrite under way
        room = api.create(title=title)
        api.put(f"{room.path}/glossary", content="takeover,Zukauf", headers=room.auth)
        until(lambda title=title: holds(folder, title) and holds(folder, "Zukauf"))
        room.end()
    until(lambda: room.transcript().status_code == 404)
    until(lambda: not any(holds(folder, trace) for trace in ("merger", "Zukauf", room.id)))
    assert [listed["id"] for listed in api.get("/v1/sessions").json()["sessions"]] == [live.id]
    assert holds(folder, "Open day")
