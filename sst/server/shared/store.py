"""Sessions in Valkey or Redis hashes, and their events in streams."""

import itertools
import json
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

from redis import RedisError, ResponseError

from sst.server.access import new_secret
from sst.server.records import EncodedEvent, Options, Position, SessionRecord
from sst.server.shared import layout
from sst.server.shared.address import Address
from sst.server.shared.checks import check_store
from sst.server.shared.contact import Contact
from sst.server.storage import (
    PAGE,
    Lease,
    LeaseLostError,
    Notice,
    OutageError,
    Storage,
    Watcher,
    Wish,
)

log = logging.getLogger(__name__)


class SharedStore(Storage):
    def __init__(self, address: Address, lease_s: float) -> None:
        super().__init__()
        self.place = str(address)
        self._address = address
        self._lease_s = lease_s
        self._client = address.client()
        check_store(self._client, address)
        self._contact = Contact(address, lease_s, self._watchers, self.viewers, self._show)
        self._leases = self._contact.leases
        self._holds_erased_text = False

    def close(self) -> None:
        self._client.close()

    def create(self, record: SessionRecord) -> Lease:
        lease, fields = self._new_lease(record.id), asdict(record)
        del fields["ended_at"]
        self._run(layout.CREATE, lease, "record", json.dumps(fields))
        self._leases[record.id] = lease
        return lease

    def claim(self, session: str, wish: Wish | None = None) -> Lease | None:
        lease, may_seize = self._new_lease(session), int(self._contact.is_steady)
        if session in self._leases or not self._run(layout.CLAIM, lease, wish or "", may_seize):
            return None
        self._leases[session] = lease
        return lease

    def release(self, lease: Lease) -> None:
        if self._leases.get(lease.session) == lease:
            del self._leases[lease.session]
        if not self.outage_s:
            self._run(layout.RELEASE, lease)

    def append(self, lease: Lease, event: EncodedEvent) -> None:
        if not self._run(layout.APPEND, lease, event.id or "", event.type, event.json, time.time()):
            raise LeaseLostError

    def save_position(self, lease: Lease, position: Position) -> None:
        if not self._run(layout.SAVE_POSITION, lease, json.dumps(asdict(position)), time.time()):
            raise LeaseLostError

    def save_attachment(self, session: str, name: str, json: str | None) -> None:
        value = () if json is None else (json,)
        self._run(layout.SAVE_ATTACHMENT, Lease(session, ""), layout.ATTACHMENT + name, *value)

    def attachment(self, session: str, name: str) -> str | None:
        return self._field(session, layout.ATTACHMENT + name)

    def erase(self, *sessions: str) -> None:
        for session in sessions:
            self._run(layout.ERASE, Lease(session, ""))
            self._holds_erased_text = True
        with suppress(OutageError):
            self.tidy()

    def tidy(self) -> None:
        """Erased text stays in the append-only file until the store writes that anew."""
        if not self._holds_erased_text or self.outage_s:
            return
        self._holds_erased_text = False  # first, since another thread may be erasing
        try:
            with self._asking() as client:
                if not _rewrite_file(client):
                    self._holds_erased_text = True
        except OutageError:
            self._holds_erased_text = True
            raise

    def ended_before(self, time: float) -> list[str]:
        found: list[str] = []
        for skip in itertools.count(0, PAGE):
            with self._asking() as client:
                oldest = self._records(client.zrange(layout.SESSIONS, skip, skip + PAGE - 1))
            found += (r.id for r in oldest if r.ended_at is not None and r.ended_at < time)
            if not oldest or oldest[-1].created_at >= time or len(found) >= PAGE:
                break
        return found[:PAGE]

    def find(self, session: str) -> SessionRecord | None:
        return next(iter(self._records([session])), None)

    def newest(self, limit: int, skip: int) -> list[SessionRecord]:
        with self._asking() as client:
            return self._records(client.zrevrange(layout.SESSIONS, skip, skip + limit - 1))

    def unfinished(self) -> list[SessionRecord]:
        with self._asking() as client:
            return self._records(client.zrange(layout.LEASES, 0, -1))

    def is_live(self, session: str) -> bool:
        with self._asking() as client:
            return client.zscore(layout.LEASES, session) is not None

    def page(self, session: str, after: int) -> list[EncodedEvent]:
        with self._asking() as client:
            entries = client.xrange(layout.EVENTS + session, f"{after + 1}-0", count=PAGE)
        return [EncodedEvent(int(key.removesuffix("-0")), **fields) for key, fields in entries]

    def position(self, session: str) -> Position:
        return Position(**json.loads(self._field(session, "position") or "{}"))

    def seconds_since_first_audio(self, session: str) -> float:
        first = self._field(session, "first_audio_at")
        return time.time() - float(first) if first else 0.0

    def watch(self, session: str, watcher: Watcher | None) -> None:
        super().watch(session, watcher)
        self._contact.watched_changed.set()

    @property
    def outage_s(self) -> float:
        return self._contact.outage_s

    def count_held_elsewhere(self) -> int:
        with self._asking() as client:
            return len(set(client.zrange(layout.LEASES, 0, -1)).difference(list(self._leases)))

    def count_viewers_elsewhere(self, session: str) -> int:
        with self._asking() as client:
            batch = client.pipeline(transaction=False)
            reports, (now_s, _) = batch.hgetall(layout.VIEWERS + session).time().execute()
        reports.pop(self._contact.name, None)
        counts = (map(int, report.split()) for report in reports.values())
        return sum(count for count, until_ms in counts if until_ms > now_s * 1000)

    async def keep_in_touch(self, notify: Callable[[str, Notice], None]) -> None:
        await self._contact.keep(notify)

    def _new_lease(self, session: str) -> Lease:
        return Lease(session, f"{self._contact.name}.{new_secret()}")

    def _records(self, sessions: list[str]) -> list[SessionRecord]:
        with self._asking() as client:
            batch = client.pipeline(transaction=False)
            for session in sessions:
                batch.hmget(layout.SESSION + session, "record", "ended_at")
            return [_record(*fields) for fields in batch.execute() if fields[0]]

    def _field(self, session: str, name: str) -> str | None:
        with self._asking() as client:
            value: str | None = client.hget(layout.SESSION + session, name)
            return value

    def _run(self, script: str, lease: Lease, *more: object) -> bool:
        with self._asking() as client:
            run = client.register_script(script)
            return bool(run(**layout.arguments(lease, self._lease_s, *more)))

    @contextmanager
    def _asking(self) -> Iterator[Any]:
        try:
            yield self._client
        except RedisError as error:
            if not self.outage_s:  # else the cause is in the log already
                log.error("The store failed: %s", self._address.explain(error))
            raise OutageError from None


def _rewrite_file(client: Any) -> bool:
    """False if it must be asked again: a rewrite that is under way began with the text."""
    try:
        if client.info("persistence").get("aof_enabled"):
            client.bgrewriteaof()
    except ResponseError as error:
        if "in progress" in str(error):
            return False
        log.warning("Erased text may stay in the store's file, since it refuses: %s", error)
    return True


def _record(record: str, ended_at: str | None) -> SessionRecord:
    fields = json.loads(record)
    fields.update(targets=tuple(fields["targets"]), ended_at=float(ended_at) if ended_at else None)
    return SessionRecord(**fields | {"options": Options(**fields.get("options", {}))})
