"""What a store holds, what it can raise, and the interface that both stores implement."""

import json
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple, Self

from sst.errors import SstError
from sst.events import Event, from_dict

PAGE = 500  # events per read, so that a long replay never holds up a writer

# Beside its events, a session has named fields in the store.
RECORD, POSITION, FIRST_AUDIO_AT = "record", "position", "first_audio_at"
ATTACHMENT = "attachment:"  # + its name


class StoreError(SstError):
    """A store could not do what was asked."""


class DiskFullError(StoreError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The server's disk is full or cannot be written ({cause}).")


class LeaseLostError(StoreError):
    def __init__(self) -> None:
        super().__init__("Another gateway has taken this session over: reconnect and resume.")


class StoreDownError(StoreError):
    def __init__(self) -> None:
        super().__init__("The shared store is unavailable; the server's log has the cause.")


@dataclass(frozen=True, slots=True)
class SessionOptions:
    """What a session chose beside its languages. Stored as JSON, so each needs a default."""

    speakers: bool = False
    title: str = ""


@dataclass(frozen=True, slots=True)
class SessionRecord:
    id: str
    token_digest: str
    source: str | None  # None: two-way, between the first two targets
    targets: tuple[str, ...]
    latency: str
    created_at: float
    ended_at: float | None = None
    options: SessionOptions = SessionOptions()

    @property
    def between(self) -> tuple[str, ...] | None:
        return None if self.source else self.targets[:2]

    @property
    def languages(self) -> tuple[str, ...]:
        """Every language of the session, the source first."""
        return (self.source, *self.targets) if self.source else self.targets

    def to_json(self) -> str:
        """Leaves out `ended_at`, which a store keeps apart because it changes."""
        return json.dumps({key: value for key, value in asdict(self).items() if key != "ended_at"})

    @classmethod
    def from_json(cls, text: str, ended_at: float | None) -> Self:
        fields = json.loads(text)
        options = SessionOptions(**fields.get("options", {}))
        fields.update(targets=tuple(fields["targets"]), options=options)
        return cls(**fields, ended_at=ended_at)


@dataclass(frozen=True, slots=True)
class Position:
    """How far a session's audio has come: enough to carry on after a restart."""

    ack: int = 0  # the publisher's samples whose words are stored
    settled: int = 0  # the same point on the session's 16 kHz clock
    received: int = 0  # the publisher's samples that were processed
    rate: int = 16_000  # of the publisher's latest samples

    def to_json(self) -> str:
        return json.dumps(asdict(self))


class EncodedEvent(NamedTuple):
    """An event turned into JSON once, for the store and every viewer."""

    id: int | None  # None: it is shown but not stored, like a tentative event
    type: str
    json: str

    @classmethod
    def of(cls, event: Event) -> Self:
        return cls(event.id, event.type, event.to_json())


class Lease(NamedTuple):
    """The right to write to a session. A store refuses every lease but the newest."""

    session: str
    token: str


HolderRequest = Literal["hand_over", "end", "discard"]  # from one gateway to a session's holder
ControlMessage = HolderRequest | Literal["lost", "erased", "orphaned"]
Notify = Callable[[str, ControlMessage], None]  # takes a session's id
Watcher = Callable[[EncodedEvent | None], None]  # None: something was not pushed, so read again


class Store(ABC):
    """Unless it says otherwise a method blocks, and any thread may call it."""

    place: str  # for the log

    def __init__(self) -> None:
        self.viewers: Counter[str] = Counter()  # this server's, by session; used on the loop
        self._watchers: dict[str, Watcher] = {}

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def create(self, record: SessionRecord) -> Lease: ...

    @abstractmethod
    def claim(self, session: str, request: HolderRequest | None = None) -> Lease | None:
        """Returns None if the session is not live, or has a holder, who is then sent `request`."""

    @abstractmethod
    def release(self, lease: Lease) -> None: ...

    @abstractmethod
    def append(self, lease: Lease, event: EncodedEvent) -> None:
        """Stores the event, unless it is tentative, and then shows it to the session's watcher.

        After a `StoreDownError` it is safe to append the same event again.
        """

    @abstractmethod
    def save_position(self, lease: Lease, position: Position) -> None: ...

    @abstractmethod
    def save_attachment(self, session: str, name: str, json: str | None) -> None:
        """Keeps `json` until the session is erased, after which this does nothing. None removes."""

    @abstractmethod
    def erase(self, *sessions: str) -> None:
        """Their text leaves the disk too: at once if it can, or else in a later `tidy`."""

    @abstractmethod
    def tidy(self) -> None:
        """Does what earlier calls had to put off. It is called every few seconds."""

    @abstractmethod
    def ended_before(self, time: float) -> list[str]:
        """The ids of at most `PAGE` sessions that ended before `time`."""

    @abstractmethod
    def find(self, session: str) -> SessionRecord | None: ...

    @abstractmethod
    def newest(self, limit: int, skip: int) -> list[SessionRecord]: ...

    @abstractmethod
    def unfinished(self) -> list[SessionRecord]: ...

    @abstractmethod
    def is_live(self, session: str) -> bool:
        """Whether this server's viewers may still get more events."""

    @abstractmethod
    def page(self, session: str, after: int) -> list[EncodedEvent]:
        """About `PAGE` of the events that follow the id `after`."""

    @abstractmethod
    def _field(self, session: str, name: str) -> str | None: ...

    def attachment(self, session: str, name: str) -> str | None:
        return self._field(session, ATTACHMENT + name)

    def position(self, session: str) -> Position:
        return Position(**json.loads(self._field(session, POSITION) or "{}"))

    def seconds_since_first_audio(self, session: str) -> float:
        first = self._field(session, FIRST_AUDIO_AT)
        return time.time() - float(first) if first else 0.0

    def events(self, session: str) -> Iterator[Event]:
        after = 0
        while page := self.page(session, after):
            yield from (from_dict(json.loads(event.json)) for event in page)
            after += len(page)

    def watch(self, session: str, watcher: Watcher | None) -> None:
        """Sets or removes the session's one watcher, which any thread may call. On the loop."""
        if watcher:
            self._watchers[session] = watcher
        else:
            del self._watchers[session]

    def _show(self, session: str, event: EncodedEvent | None) -> None:
        if watcher := self._watchers.get(session):
            watcher(event)

    # The rest concerns only a store that is shared.

    @property
    def outage_s(self) -> float:
        """How long the store has been unavailable, or 0. This never blocks."""
        return 0.0

    def count_held_elsewhere(self) -> int:
        return 0

    def count_viewers_elsewhere(self, session: str) -> int:
        return 0

    async def stay_connected(self, notify: Notify) -> None:
        """Until cancelled, renews this server's leases and passes on control messages."""
        return
