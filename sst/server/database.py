"""Opens the SQLite file of a data folder, and owns its format."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sst.errors import ConfigError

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


def open_database(path: Path) -> sqlite3.Connection:
    version = _version(path) if path.exists() else 0
    if version > VERSION:
        raise ConfigError(
            f"{path} has store version {version}, newer than this sst's {VERSION}: "
            "upgrade sst, or choose another --data folder"
        )
    database = sqlite3.connect(path, check_same_thread=False)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")  # survives a killed process with no fsync
    database.execute("PRAGMA secure_delete = ON")
    database.execute("PRAGMA foreign_keys = ON")
    if steps := "".join(_UPGRADES[version:]):
        database.executescript(f"BEGIN; {steps} PRAGMA user_version = {VERSION}; COMMIT;")
    return database


def _version(path: Path) -> int:
    # Closing a writable connection would fold a leftover log into the file, and a read-only one
    # would leave a new log behind. Either would touch a store that we must refuse.
    mode = "ro" if Path(f"{path}-wal").exists() else "rw"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", uri=True)) as database:
        return int(database.execute("PRAGMA user_version").fetchone()[0])
