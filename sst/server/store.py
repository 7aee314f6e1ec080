"""Sessions and their events in SQLite. Every method blocks, and any thread may call it."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sst.errors import ConfigError
from sst.events import Event, SessionEnd, from_dict
from sst.server.database import open_database
from sst.server.records import EncodedEvent, Position, SessionRecord

PAGE = 500  # events per read, so that a long replay never holds up a writer


class Store:
    def __init__(self, folder: Path) -> None:
        self._lock = threading.Lock()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = open_database(folder / "sst.db")
            self._owner = FileLock(folder / "sst.lock", thread_local=False)
            self._owner.acquire(blocking=False)
        except Timeout:
            self._database.close()
            raise ConfigError(f"another sst server uses {folder}: choose another --data") from None
        except (OSError, sqlite3.Error) as error:
            raise ConfigError(f"cannot open the store in {folder}: {error}") from None

    def close(self) -> None:
        with self._lock:
            self._database.close()
        self._owner.release()

    def create(self, record: SessionRecord) -> None:
        self._run(
            "INSERT INTO sessions (id, token_digest, source, targets, latency, created_at)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            record.id,
            record.token_digest,
            record.source,
            json.dumps(record.targets),
            record.latency,
            record.created_at,
        )

    def erase(self, session: str) -> None:
        self._run("DELETE FROM sessions WHERE id = ?", session)
        self._run("PRAGMA wal_checkpoint(TRUNCATE)")  # the log still holds the old pages

    def find(self, session: str) -> SessionRecord | None:
        return next(iter(self._records("WHERE id = ?", session)), None)

    def newest(self, limit: int, skip: int) -> list[SessionRecord]:
        return self._records("ORDER BY rowid DESC LIMIT ? OFFSET ?", limit, skip)

    def unfinished(self) -> list[SessionRecord]:
        return self._records("WHERE ended_at IS NULL")

    def append(self, session: str, event: EncodedEvent) -> None:
        with self._lock, self._database as database:
            database.execute("INSERT INTO events VALUES (?, ?, ?, ?)", (session, *event))
            if event.type == SessionEnd.type:
                database.execute(
                    "UPDATE sessions SET ended_at = ? WHERE id = ?", (time.time(), session)
                )

    def page(self, session: str, after: int) -> list[EncodedEvent]:
        query = "SELECT id, type, json FROM events WHERE session = ? AND id > ? ORDER BY id LIMIT ?"
        return [EncodedEvent(*row) for row in self._run(query, session, after, PAGE)]

    def events(self, session: str) -> Iterator[Event]:
        after = 0
        while page := self.page(session, after):
            yield from (from_dict(json.loads(event.json)) for event in page)
            after += len(page)

    def save_position(self, session: str, position: Position) -> None:
        self._run(
            "UPDATE sessions SET ack = ?, settled = ?, received = ?, rate = ?,"
            " first_audio_at = coalesce(first_audio_at, ?) WHERE id = ?",
            *astuple(position),
            time.time(),
            session,
        )

    def position(self, session: str) -> Position:
        rows = self._run("SELECT ack, settled, received, rate FROM sessions WHERE id = ?", session)
        return Position(*rows[0]) if rows else Position()

    def seconds_since_first_audio(self, session: str) -> float:
        query = "SELECT coalesce(? - first_audio_at, 0) FROM sessions WHERE id = ?"
        return float(self._run(query, time.time(), session)[0][0])

    def _records(self, clause: str, *values: object) -> list[SessionRecord]:
        columns = "id, token_digest, source, targets, latency, created_at, ended_at"
        rows = self._run(f"SELECT {columns} FROM sessions {clause}", *values)
        return [
            SessionRecord(session, token_digest, source, tuple(json.loads(targets)), *rest)
            for session, token_digest, source, targets, *rest in rows
        ]

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock, self._database as database:
            return database.execute(statement, values).fetchall()
