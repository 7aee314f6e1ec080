"""The default store: sessions and their events in a SQLite file, for one server."""

import json
import sqlite3
import threading
import time
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sst.errors import ConfigError
from sst.events import SessionEnd
from sst.server.access import new_secret
from sst.server.database import open_database
from sst.server.records import EncodedEvent, Options, Position, SessionRecord
from sst.server.storage import PAGE, Lease, LeaseLostError, Storage, Wish


class Store(Storage):
    """A file lock keeps other servers out, so leases need neither storing nor renewing."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.place = str(folder)
        self._leases: dict[str, Lease] = {}
        self._parked: set[str] = set()  # released unfinished: the next start carries them on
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

    def create(self, record: SessionRecord) -> Lease:
        self._run(
            "INSERT INTO sessions (id, token_digest, source, targets, latency, created_at, options)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            record.id,
            record.token_digest,
            record.source or "",
            json.dumps(record.targets),
            record.latency,
            record.created_at,
            json.dumps(asdict(record.options)),
        )
        return self._leases.setdefault(record.id, Lease(record.id, new_secret()))

    def claim(self, session: str, wish: Wish | None = None) -> Lease | None:
        lease = Lease(session, new_secret())
        won = self.is_live(session) and self._leases.setdefault(session, lease) is lease
        return lease if won else None

    def release(self, lease: Lease) -> None:
        if self._leases.get(lease.session) == lease:
            if self.is_live(lease.session):
                self._parked.add(lease.session)
            self._leases.pop(lease.session, None)
            self._show(lease.session, None)

    def erase(self, session: str) -> None:
        self._run("DELETE FROM sessions WHERE id = ?", session)
        self._leases.pop(session, None)
        self._show(session, None)
        self._run("PRAGMA wal_checkpoint(TRUNCATE)")  # the log still holds the old pages

    def find(self, session: str) -> SessionRecord | None:
        return next(iter(self._records("WHERE id = ?", session)), None)

    def newest(self, limit: int, skip: int) -> list[SessionRecord]:
        return self._records("ORDER BY rowid DESC LIMIT ? OFFSET ?", limit, skip)

    def unfinished(self) -> list[SessionRecord]:
        return self._records("WHERE ended_at IS NULL")

    def is_live(self, session: str) -> bool:
        query = "SELECT 1 FROM sessions WHERE id = ? AND ended_at IS NULL"
        return session not in self._parked and bool(self._run(query, session))

    def append(self, lease: Lease, event: EncodedEvent) -> None:
        session = self._held(lease)
        if event.id is not None:
            with self._lock, self._database as database:
                database.execute("INSERT INTO events VALUES (?, ?, ?, ?)", (session, *event))
                if event.type == SessionEnd.type:
                    database.execute(
                        "UPDATE sessions SET ended_at = ? WHERE id = ?", (time.time(), session)
                    )
        self._show(session, event)

    def page(self, session: str, after: int) -> list[EncodedEvent]:
        query = "SELECT id, type, json FROM events WHERE session = ? AND id > ? ORDER BY id LIMIT ?"
        return [EncodedEvent(*row) for row in self._run(query, session, after, PAGE)]

    def save_position(self, lease: Lease, position: Position) -> None:
        self._run(
            "UPDATE sessions SET ack = ?, settled = ?, received = ?, rate = ?,"
            " first_audio_at = coalesce(first_audio_at, ?) WHERE id = ?",
            *astuple(position),
            time.time(),
            self._held(lease),
        )

    def position(self, session: str) -> Position:
        rows = self._run("SELECT ack, settled, received, rate FROM sessions WHERE id = ?", session)
        return Position(*rows[0]) if rows else Position()

    def seconds_since_first_audio(self, session: str) -> float:
        query = "SELECT coalesce(? - first_audio_at, 0) FROM sessions WHERE id = ?"
        return float(self._run(query, time.time(), session)[0][0])

    def save_attachment(self, session: str, name: str, json: str | None) -> None:
        if json is None:
            self._run("DELETE FROM attachments WHERE session = ? AND name = ?", session, name)
        else:
            query = "REPLACE INTO attachments SELECT id, ?, ? FROM sessions WHERE id = ?"
            self._run(query, name, json, session)

    def attachment(self, session: str, name: str) -> str | None:
        query = "SELECT json FROM attachments WHERE session = ? AND name = ?"
        return next((json for (json,) in self._run(query, session, name)), None)

    def _held(self, lease: Lease) -> str:
        if self._leases.get(lease.session) != lease:
            raise LeaseLostError
        return lease.session

    def _records(self, clause: str, *values: object) -> list[SessionRecord]:
        columns = "id, token_digest, source, targets, latency, created_at, ended_at, options"
        rows = self._run(f"SELECT {columns} FROM sessions {clause}", *values)
        return [
            replace(
                SessionRecord(session, digest, source or None, tuple(json.loads(targets)), *rest),
                options=Options(**json.loads(options)),
            )
            for session, digest, source, targets, *rest, options in rows
        ]

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock, self._database as database:
            return database.execute(statement, values).fetchall()
