"""What the store holds."""

from dataclasses import dataclass
from typing import NamedTuple

from sst.events import Event


@dataclass(frozen=True, slots=True)
class Options:
    """What a session chose beside its languages. Stored as JSON, so each needs a default."""

    speakers: bool = False
    title: str = ""


@dataclass(frozen=True, slots=True)
class SessionRecord:
    id: str
    token_digest: str
    source: str | None  # None: two-way, between the two targets
    targets: tuple[str, ...]
    latency: str
    created_at: float
    ended_at: float | None = None
    options: Options = Options()

    @property
    def between(self) -> tuple[str, ...] | None:
        return None if self.source else self.targets

    @property
    def languages(self) -> tuple[str, ...]:
        """The source first."""
        return (self.source, *self.targets) if self.source else self.targets


@dataclass(frozen=True, slots=True)
class Position:
    """How far a session's audio has come: enough to carry on after a restart."""

    ack: int = 0  # the publisher's samples whose words are stored
    settled: int = 0  # the same point on the session's 16 kHz clock
    received: int = 0  # the publisher's samples that were processed
    rate: int = 16_000  # of the publisher's latest samples


class EncodedEvent(NamedTuple):
    """An event turned into JSON once, for the store and every viewer."""

    id: int | None  # tentative events have none
    type: str
    json: str

    @classmethod
    def of(cls, event: Event) -> "EncodedEvent":
        return cls(event.id, event.type, event.to_json())
