"""The blocking side of a live session: audio into the cascade, events into the journal."""

import threading
from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np

from sst.assist.glossary import Glossary
from sst.audio import SAMPLE_RATE, Samples
from sst.cascade import Pipeline, Resume, Session
from sst.errors import SstError
from sst.events import Event, SessionEnd
from sst.runtime.calls import idle
from sst.server import glossaries, metrics
from sst.server.audio.encoding import Encoding
from sst.server.audio.timeline import Timeline
from sst.server.journal import Journal
from sst.server.storage import Lease, LeaseLostError, Storage

Edit = Callable[[Session], list[Event]]


class Recorder:
    """Picks up wherever the store left off. One thread at a time may use it."""

    def __init__(
        self, store: Storage, lease: Lease, pipeline: Callable[[], Pipeline], max_outage_s: float
    ) -> None:
        self._store = store
        self._id = lease.session
        self._pipeline = pipeline
        self.journal = Journal(store, lease, max_outage_s)
        self.journal.interrupt_open_lines()
        self._timeline = Timeline(store.position(self._id))
        self.position = self._timeline.position(self._timeline.clock)
        self._opened: Session | None = None
        self._is_impatient = self._is_released = False
        self._glossary_lock = threading.Lock()  # or an edit could miss a session that is opening

    @property
    def _session(self) -> Session:
        """Made on first use, so that a restart loads no model for a room that never returns."""
        return self._opened or self._open()

    def _open(self) -> Session:
        if self._is_released:
            raise LeaseLostError
        journal = self.journal
        resume = Resume(
            next_id=journal.next_id,
            next_line=journal.next_line,
            next_speaker=journal.next_speaker,
            samples=self.position.settled,
            audio_s=journal.audio_s,
            wall_s=max(journal.wall_s, self._store.seconds_since_first_audio(self._id)),
            spoken=tuple(journal.spoken),
        )
        with idle():  # a download is no stall, and holds up no other session
            is_new, pipeline = journal.next_id == 1, self._pipeline()
        with self._glossary_lock:
            session = self._opened = pipeline.session(
                tentative=True,
                resume=None if is_new else resume,
                glossary=glossaries.load(self._store, self._id),
            )
        if self._is_impatient:
            session.stop_waiting()
        return session

    @property
    def is_waiting(self) -> bool:
        """Whether work is put off until a model's server is back."""
        return (session := self._opened) is not None and session.is_waiting

    @property
    def is_behind(self) -> bool:
        return self._opened is not None and self._opened.is_behind

    @property
    def wanted_s(self) -> float:
        """The audio that the next step needs."""
        return self._opened.wanted_samples / SAMPLE_RATE if self._opened else 0.0

    def stop_waiting(self) -> None:
        """Any thread may call this."""
        self._is_impatient = True
        if session := self._opened:
            session.stop_waiting()

    def start(self) -> None:
        self._write(self._session.start())

    def begin(
        self, encoding: Encoding, offset: int | None, data: bytes = b"", overdue_s: float = 0.0
    ) -> None:
        owed, lost = self._timeline.begin(encoding, offset)
        self._hear(owed)
        if lost:
            self._write(self._session.gap(lost))
        self.feed(data, overdue_s)

    def feed(self, data: bytes, overdue_s: float = 0.0) -> None:
        self._hear(self._timeline.take(data), overdue_s)
        self._settle(self._session.settled_samples)

    def edit(self, change: Edit) -> SstError | None:
        """Gives the error of a change that the session refuses, since that is no failure."""
        session = self._session
        try:
            events = change(session)
        except SstError as error:
            return error
        self._write(events)
        return None

    def set_glossary(self, glossary: Glossary) -> str:
        """Any thread may call this. Gives the JSON that was stored."""
        with self._glossary_lock:
            stored = glossaries.save(self._store, self._id, glossary)
            if session := self._opened:
                session.set_glossary(glossary)
        return stored

    def pause(self) -> None:
        self._hear(self._timeline.flush())
        self._write(self._session.pause())
        self._settle(self._session.settled_samples if self.is_waiting else self._timeline.clock)

    def catch_up(self) -> None:
        self._write(self._session.stream(np.empty(0, np.float32)))
        self._settle(self._session.settled_samples)

    def finish(self, reason: Literal["ended", "idle"], message: str = "") -> None:
        self._write([self._flush(reason, message)])

    def suspend(self) -> None:
        """Stores the last words and ends their lines, but leaves the session open."""
        if self._opened:
            self._flush("ended", "")

    def fail(self, message: str) -> None:
        """Another thread may still be in a stalled step, which stores nothing after this."""
        self.journal.end_in_error(message)

    def release(self) -> None:
        """Frees the models' caches now. A refusal's traceback may keep this object for long."""
        self._is_released, self._opened = True, None

    def _flush(self, reason: Literal["ended", "idle"], message: str) -> SessionEnd:
        self._hear(self._timeline.flush())
        *events, end = self._session.finish(reason, message)
        self._write(events)
        assert isinstance(end, SessionEnd)
        heard_all = end.reason != "error"  # else a model's server stayed down
        self._settle(self._timeline.clock if heard_all else self._session.settled_samples)
        return end

    def _hear(self, samples: Samples, overdue_s: float = 0.0) -> None:
        if len(samples):
            self._write(self._session.stream(samples, overdue_s))
            metrics.AUDIO.inc(len(samples) / SAMPLE_RATE)

    def _write(self, events: Iterable[Event]) -> None:
        for event in events:
            if self.journal.has_failed:
                return
            self.journal.write(event)

    def _settle(self, samples: int) -> None:
        position = self._timeline.position(max(samples, self.position.settled))
        if position.received and position != self.position:
            # Only once it is stored may a publisher be told.
            self.position = position if self.journal.save(position) else self.position
