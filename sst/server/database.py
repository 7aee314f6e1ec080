"""Opens the SQLite file of a data folder, and owns its format."""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sst.errors import ConfigError
from sst.server.scrubbing import MOST_PAGES

FILE = "sst.db"

_SCHEMA = """
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    token_digest TEXT NOT NULL,
    source TEXT NOT NULL,
    targets TEXT NOT NULL,
    latency TEXT NOT NULL,
    created_at REAL NOT NULL,
    ended_at REAL,
    first_audio_at REAL,
    ack INTEGER NOT NULL DEFAULT 0,
    settled INTEGER NOT NULL DEFAULT 0,
    received INTEGER NOT NULL DEFAULT 0,
    rate INTEGER NOT NULL DEFAULT 16000
);
CREATE TABLE events (
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    id INTEGER NOT NULL,
    type TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (session, id)
) WITHOUT ROWID;
"""
_OPTIONS = "ALTER TABLE sessions ADD COLUMN options TEXT NOT NULL DEFAULT '{}';"
# From this version on, a two-way session has the empty string as its source.
_ATTACHMENTS = """
CREATE TABLE attachments (
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (session, name)
);
"""
# Each takes a store from one version to the next, the first from an empty file.
_UPGRADES = (_SCHEMA, _OPTIONS, _ATTACHMENTS)
VERSION = len(_UPGRADES)


def refuse_newer(folder: Path) -> None:
    """Without SQLite, which writes beside a file even to read it."""
    path = folder / FILE
    headers = (page for page in _first_pages(path) if page.startswith(b"SQLite format 3\0"))
    version = max((int.from_bytes(header[60:64]) for header in headers), default=0)
    if version > VERSION:
        raise ConfigError(
            f"{path} has store version {version}, newer than this sst's {VERSION}: "
            "upgrade sst, or choose another --data folder"
        )


def open_database(path: Path) -> sqlite3.Connection:
    if not path.exists():
        path.touch(0o600)  # it holds caption URLs; SQLite gives its side files the same mode
    database = sqlite3.connect(path, check_same_thread=False)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")  # survives a killed process with no fsync
    database.execute("PRAGMA secure_delete = ON")
    database.execute("PRAGMA temp_store = MEMORY")  # no text in temporary files
    database.execute(f"PRAGMA max_page_count = {MOST_PAGES}")
    database.execute("PRAGMA foreign_keys = ON")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if steps := "".join(_UPGRADES[version:]):
        database.executescript(f"BEGIN; {steps} PRAGMA user_version = {VERSION}; COMMIT;")
    return database


def empty_log(database: sqlite3.Connection) -> bool:
    """Moves the log's pages into the file. False at once if another program is reading."""
    (patience_ms,) = database.execute("PRAGMA busy_timeout").fetchone()
    database.execute("PRAGMA busy_timeout = 0")
    try:
        return not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]
    finally:
        database.execute(f"PRAGMA busy_timeout = {patience_ms}")


def _first_pages(path: Path) -> Iterator[bytes]:
    """How page 1 starts in the file, and each time in the log that a killed server left."""
    with suppress(OSError, struct.error):  # whatever is wrong, SQLite will name it
        with path.open("rb") as file:
            yield file.read(100)
        with Path(f"{path}-wal").open("rb") as log:
            page_bytes, salt = struct.unpack(">8xI4x8s8x", log.read(32))
            while page_bytes <= 1 << 16 and (frame := log.read(24 + page_bytes)):
                if struct.unpack_from(">I4x8s", frame) == (1, salt):
                    yield frame[24:]
