"""Room that is set aside, so that a session's last events can be stored on a full disk."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sst.events import LineEnd, SessionEnd
from sst.server.records import EncodedEvent

log = logging.getLogger(__name__)

SIZE = 256 << 10  # the ends of some 300 sessions


class Kept(NamedTuple):
    event: EncodedEvent
    at: float


class Reserve:
    """A file of JSON lines, padded with zeros, that is only ever written over.

    One thread at a time may use it.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._kept: dict[str, list[Kept]] = {}
        path.touch(0o600)
        for session, kept in _read(path):
            self._kept.setdefault(session, []).append(kept)
        with suppress(OSError):  # it takes what room there is
            self._write()

    @property
    def sessions(self) -> list[str]:
        return list(self._kept)

    def of(self, session: str) -> list[Kept]:
        return self._kept.get(session, [])

    def ended_at(self, session: str) -> float | None:
        return next((at for event, at in self.of(session) if event.type == SessionEnd.type), None)

    def keep(self, session: str, event: EncodedEvent) -> None:
        self._kept.setdefault(session, []).append(Kept(event, time.time()))
        self._save()

    def forget(self, session: str) -> None:
        if self._kept.pop(session, None):
            self._save()

    def _save(self) -> None:
        try:
            self._write()
        except OSError as error:  # viewers must still learn why their session has stopped
            log.error("The ends of sessions are in memory only, for now: %s", error.strerror)

    def _write(self) -> None:
        rows = ((name, *event, at) for name, kept in self._kept.items() for event, at in kept)
        lines = "".join(f"{json.dumps(row)}\n" for row in rows).encode()
        with self._path.open("r+b", buffering=0) as file:
            size = max(SIZE, self._path.stat().st_size)
            if file.write(lines.ljust(size, b"\0")) < len(lines):
                raise OSError(0, "the reserve is full")


def is_closing(event: EncodedEvent) -> bool:
    """Whether it is one of the few with which a session that cannot go on is ended."""
    is_cut = event.type == LineEnd.type and json.loads(event.json)["reason"] == "interrupted"
    return is_cut or event.type == SessionEnd.type


def _read(path: Path) -> Iterator[tuple[str, Kept]]:
    with suppress(ValueError):  # a kill cut the last line short, before anyone saw it
        for line in path.read_bytes().partition(b"\0")[0].splitlines():
            session, *event, at = json.loads(line)
            yield session, Kept(EncodedEvent(*event), at)
