"""What the server needs of a store, whether its own SQLite file or one that gateways share."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from sst.events import Event, from_dict
from sst.server.records import EncodedEvent, Position, SessionRecord
from sst.server.refusals import Refusal

PAGE = 500  # events per read, so that a long replay never holds up a writer

Wish = Literal["hand_over", "end", "discard"]  # what one gateway asks of a session's holder
Notice = Wish | Literal["lost", "erased", "orphaned"]
Watcher = Callable[[EncodedEvent | None], None]  # None: something was not pushed, so read again


class Lease(NamedTuple):
    """The right to write to a session. A store refuses every lease but the newest."""

    session: str
    token: str


class LeaseLostError(Refusal):
    def __init__(self) -> None:
        message = "Another gateway has taken this session over: reconnect and resume."
        super().__init__(503, "moved", message, {"Retry-After": "1"})


class OutageError(Refusal):
    def __init__(self) -> None:
        message = "The shared store is unavailable; the server's log has the cause."
        super().__init__(503, "store", message, {"Retry-After": "5"})


class Storage(ABC):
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
    def claim(self, session: str, wish: Wish | None = None) -> Lease | None:
        """None if the session is not live, or has a holder, who is then told of `wish`."""

    @abstractmethod
    def release(self, lease: Lease) -> None: ...

    @abstractmethod
    def append(self, lease: Lease, event: EncodedEvent) -> None:
        """Stores the event, unless it is tentative, and then shows it to the watchers.

        After an `OutageError` it is safe to append the same event again.
        """

    @abstractmethod
    def save_position(self, lease: Lease, position: Position) -> None: ...

    @abstractmethod
    def save_attachment(self, session: str, name: str, json: str | None) -> None:
        """Keeps `json` until the session is erased, after which this does nothing. None removes."""

    @abstractmethod
    def attachment(self, session: str, name: str) -> str | None: ...

    @abstractmethod
    def erase(self, *sessions: str) -> None:
        """Their text leaves the disk too: at once if it can, or else in a later `tidy`."""

    @abstractmethod
    def tidy(self) -> None:
        """Does what earlier calls had to put off. It is called every few seconds."""

    @abstractmethod
    def ended_before(self, time: float) -> list[str]:
        """At most `PAGE` of those sessions."""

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
    def page(self, session: str, after: int) -> list[EncodedEvent]: ...

    @abstractmethod
    def position(self, session: str) -> Position: ...

    @abstractmethod
    def seconds_since_first_audio(self, session: str) -> float: ...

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
        """How long it has been unavailable, or 0. This never blocks."""
        return 0.0

    def count_held_elsewhere(self) -> int:
        return 0

    def count_viewers_elsewhere(self, session: str) -> int:
        return 0

    async def keep_in_touch(self, notify: Callable[[str, Notice], None]) -> None:
        """Until cancelled, renews this server's leases and passes on news of sessions."""
        return
