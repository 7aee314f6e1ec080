"""The store's guards, and viewers catching up from it."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from sst.errors import ConfigError
from sst.events import SessionWarning
from sst.server.broadcast import QUEUE_LIMIT, Broadcast
from sst.server.database import VERSION
from sst.server.journal import Journal
from sst.server.records import SessionRecord
from sst.server.store import PAGE, Store


def test_a_newer_store_is_refused_untouched(tmp_path):
    Store(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "sst.db")) as database:
        database.execute(f"PRAGMA user_version = {VERSION + 1}")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ConfigError, match="newer"):
        Store(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_folder_serves_one_server(tmp_path):
    with closing(Store(tmp_path)), pytest.raises(ConfigError, match="another sst server"):
        Store(tmp_path)


def test_a_damaged_store_is_one_clear_message(tmp_path):
    (tmp_path / "sst.db").write_text("not a database" * 99)
    with pytest.raises(ConfigError, match="cannot open the store"):
        Store(tmp_path)


def test_a_viewer_who_falls_far_behind_misses_nothing(tmp_path):
    count = QUEUE_LIMIT + 2 * PAGE

    async def stall_then_read(store):
        broadcast = Broadcast(store, "room")
        journal = Journal(store, "room", broadcast.publish)
        journal.write(SessionWarning(id=1, code="", message=""))
        viewer = broadcast.follow(0)
        seen = [await anext(viewer)]
        waiting = asyncio.ensure_future(anext(viewer))
        await asyncio.sleep(0.05)
        for number in range(2, count + 1):
            journal.write(SessionWarning(id=number, code="", message=""))
        seen += [await waiting] + [await anext(viewer) for _ in range(count - 2)]
        broadcast.close()
        return seen + [event async for event in viewer]

    with closing(Store(tmp_path)) as store:
        store.create(SessionRecord("room", "", "en", (), "balanced", 0.0))
        seen = asyncio.run(stall_then_read(store))
    assert [event.id for event in seen] == list(range(1, count + 1))
