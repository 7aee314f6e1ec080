"""Events that go to a viewer in one write, framed once however many viewers there are."""

from collections.abc import Sequence

from sse_starlette import ServerSentEvent

from sst.server.records import EncodedEvent

Extras = frozenset[str]  # the types of unstored events that a viewer has asked for


class Batch:
    def __init__(self, events: Sequence[EncodedEvent]) -> None:
        self.events = events
        self.ids = [event.id for event in events if event.id is not None]
        self.types = {event.type for event in events}
        self._framed: dict[Extras, bytes] = {}

    def wanted(self, extras: Extras) -> list[EncodedEvent]:
        return [event for event in self.events if event.id is not None or event.type in extras]

    def framed(self, extras: Extras) -> bytes:
        if (framed := self._framed.get(extras)) is None:
            framed = self._framed[extras] = b"".join(map(_framed, self.wanted(extras)))
        return framed


def _framed(event: EncodedEvent) -> bytes:
    number = None if event.id is None else str(event.id)
    return ServerSentEvent(event.json, event=event.type, id=number).encode()
