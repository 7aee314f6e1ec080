"""The default store: sessions and their events in a SQLite file, for one server."""

import json
import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, astuple
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from sst.errors import ConfigError
from sst.events import SessionEnd
from sst.server.access import new_secret
from sst.server.database import FILE, empty_log, open_database, refuse_newer
from sst.server.records import EncodedEvent, Options, Position, SessionRecord
from sst.server.refusals import DiskError
from sst.server.reserve import Kept, Reserve, is_closing
from sst.server.scrubbing import scrub
from sst.server.storage import PAGE, Lease, LeaseLostError, Storage, Wish

log = logging.getLogger(__name__)

T = TypeVar("T")

_SCRUBBED_AT_ONCE = 4096  # pages, for which every session waits
_CANNOT_WRITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


class Store(Storage):
    """A file lock keeps other servers out, so leases need neither storing nor renewing."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.place = str(folder)
        self._leases: dict[str, Lease] = {}
        self._parked: set[str] = set()  # released unfinished: the next start carries them on
        self._lock = threading.Lock()
        self._scrubbing = threading.Lock()
        self._holds_erased_text = True  # a kill may have cut an erasure short
        self._is_full = False
        refuse_newer(folder)
        try:
            with ExitStack() as opened:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                owner = FileLock(folder / "sst.lock", thread_local=False)
                opened.enter_context(owner.acquire(blocking=False))
                # Closed after SQLite's own handle, since closing any would drop SQLite's locks.
                outlasting = opened.enter_context(ExitStack())
                self._database = opened.enter_context(closing(open_database(folder / FILE)))
                self._file = outlasting.enter_context((folder / FILE).open("r+b", buffering=0))
                self._reserve = Reserve(folder / "sst.reserve")
                self._opened = opened.pop_all()
        except Timeout:
            raise ConfigError(f"another sst server uses {folder}: choose another --data") from None
        except (OSError, sqlite3.Error) as error:
            raise ConfigError(f"cannot open the store in {folder}: {error}") from None

    def close(self) -> None:
        with self._scrubbing, self._lock:
            self._opened.close()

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

    def erase(self, *sessions: str) -> None:
        for session in sessions:
            self._run("DELETE FROM sessions WHERE id = ?", session)
            with self._lock:
                self._reserve.forget(session)
            self._holds_erased_text = True
            self._leases.pop(session, None)
            self._parked.discard(session)
            self._show(session, None)
        self.tidy()

    def tidy(self) -> None:
        with suppress(DiskError):  # the next call tries again
            with self._lock:
                for session in self._reserve.sessions:
                    self._insert(session)
            with self._scrubbing:
                if self._holds_erased_text:
                    self._scrub()

    def ended_before(self, time: float) -> list[str]:
        rows = self._run("SELECT id FROM sessions WHERE ended_at < ? LIMIT ?", time, PAGE)
        return [session for (session,) in rows]

    def find(self, session: str) -> SessionRecord | None:
        return next(iter(self._records("WHERE id = ?", session)), None)

    def newest(self, limit: int, skip: int) -> list[SessionRecord]:
        return self._records("ORDER BY rowid DESC LIMIT ? OFFSET ?", limit, skip)

    def unfinished(self) -> list[SessionRecord]:
        return [r for r in self._records("WHERE ended_at IS NULL") if r.ended_at is None]

    def is_live(self, session: str) -> bool:
        record = None if session in self._parked else self.find(session)
        return record is not None and record.ended_at is None

    def append(self, lease: Lease, event: EncodedEvent) -> None:
        session = self._held(lease)
        if event.id is not None:
            with self._lock:
                try:
                    self._insert(session, event)
                except DiskError:
                    if not is_closing(event):
                        raise
                    self._reserve.keep(session, event)
        self._show(session, event)

    def page(self, session: str, after: int) -> list[EncodedEvent]:
        query = "SELECT id, type, json FROM events WHERE session = ? AND id > ? ORDER BY id LIMIT ?"
        with self._lock:
            stored = [EncodedEvent(*row) for row in self._execute(query, session, after, PAGE)]
            for event, _ in self._reserve.of(session):
                if event.id == after + len(stored) + 1:
                    stored.append(event)
        return stored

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
        with self._lock:
            rows = self._execute(f"SELECT {columns} FROM sessions {clause}", *values)
            return [
                SessionRecord(
                    session,
                    digest,
                    source or None,
                    tuple(json.loads(targets)),
                    latency,
                    created_at,
                    ended_at or self._reserve.ended_at(session),
                    Options(**json.loads(options)),
                )
                for session, digest, source, targets, latency, created_at, ended_at, options in rows
            ]

    def _scrub(self) -> None:
        """A piece at a time, so that sessions go on meanwhile."""
        self._holds_erased_text, is_done = False, False
        try:
            ((page_bytes,),) = self._run("PRAGMA page_size")
            ((count,),) = self._run("PRAGMA page_count")
            for start in range(0, count, _SCRUBBED_AT_ONCE):
                with self._lock:
                    if not self._transact(partial(empty_log, self._database)):
                        return
                    self._execute("PRAGMA shrink_memory")
                    scrub(self._file, page_bytes, range(count)[start : start + _SCRUBBED_AT_ONCE])
                time.sleep(0.001)  # or this thread would get the lock again first
            os.fsync(self._file.fileno())
            is_done = True
        except OSError as error:  # a file system that copies on write needs room even for this
            raise DiskError(str(error.strerror)) from None
        finally:
            if not is_done:
                self._holds_erased_text = True

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._execute(statement, *values)

    # The rest needs the lock.

    def _insert(self, session: str, *events: EncodedEvent) -> None:
        """Stores what the reserve has of the session, and then `events`."""
        execute, waiting = self._database.execute, self._reserve.of(session)
        new = [Kept(event, time.time()) for event in events]

        def insert() -> None:
            for event, _ in waiting:  # a kill may have come between their move and `forget`
                query = "INSERT OR IGNORE INTO events SELECT id, ?, ?, ? FROM sessions WHERE id = ?"
                execute(query, (*event, session))
            for event in events:
                execute("INSERT INTO events VALUES (?, ?, ?, ?)", (session, *event))
            for event, at in (*waiting, *new):
                if event.type == SessionEnd.type:
                    execute("UPDATE sessions SET ended_at = ? WHERE id = ?", (at, session))

        self._transact(insert)
        self._is_full = False
        self._reserve.forget(session)

    def _execute(self, statement: str, *values: object) -> list[Any]:
        return self._transact(lambda: self._database.execute(statement, values).fetchall())

    def _transact(self, work: Callable[[], T], may_retry: bool = True) -> T:
        try:
            with self._database:
                return work()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF not in _CANNOT_WRITE:
                raise
            cause = str(error)
        with suppress(sqlite3.OperationalError):
            if may_retry and empty_log(self._database):  # its room may be enough
                return self._transact(work, may_retry=False)
        if not self._is_full:
            log.error("The store in %s cannot be written: %s", self.place, cause)
        self._is_full = True
        raise DiskError(cause)
