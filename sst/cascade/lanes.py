"""A flow's recognition and translation, each of which goes on while the other's server is down."""

import threading
import time
from collections.abc import Callable, Iterator

from sst.audio import SAMPLE_RATE, Samples
from sst.cascade.backlog import Break
from sst.cascade.driver import POLL_S, Lane, Outage
from sst.cascade.flow import Flow
from sst.events import Event, SessionWarning
from sst.runtime.calls import idle

_SLICE = SAMPLE_RATE  # the backlog is looked at after this many samples


class Lanes:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._hearing, self._translating = Lane("recogniser"), Lane("translator")
        self.impatient = threading.Event()  # once set, nothing waits for a server
        self._calm_at = 0.0  # the last time at which no server was down
        self._fed_s = 0.0  # audio since then
        self._last_given_up: Outage | None = None

    @property
    def down(self) -> Lane | None:
        return next((lane for lane in (self._hearing, self._translating) if lane.outage), None)

    def hear(self, samples: Samples) -> Iterator[Event]:
        for start in range(0, len(samples) or 1, _SLICE):
            if not self.down:
                self._calm_at, self._fed_s = time.monotonic(), 0.0
            piece = samples[start : start + _SLICE]
            self._fed_s += len(piece) / SAMPLE_RATE
            self._flow.backlog.add(piece)
            yield from self._catch_up()
            yield from self._wait_while(self._must_hold_back)
            yield from self._make_room()

    def gap(self, samples: int) -> Iterator[Event]:
        self._flow.backlog.add(Break("interrupted", lost=samples))
        return self._catch_up()

    def pause(self) -> Iterator[Event]:
        self._flow.backlog.add(Break("pause"))
        return self._catch_up()

    def finish(self) -> Iterator[Event]:
        """Everything that the models can still give. After it, `down` tells if some is missing."""
        self._flow.backlog.add(Break("end"))
        yield from self._catch_up()
        began = time.monotonic()

        def may_wait(outage: Outage) -> bool:
            return time.monotonic() - began < outage.settings.wait_s

        yield from self._wait_while(may_wait)
        if self._hearing.outage:
            yield from self._flow.cut_short()
            yield from self._translating.run(self._flow.lines.translate)

    def _catch_up(self) -> Iterator[Event]:
        while True:
            yield from self._hearing.run(self._flow.recognise)
            yield from self._translating.run(self._flow.lines.translate)
            if self._hearing.outage or not self._flow.has_more:
                return

    def _wait_while(self, is_worth_it: Callable[[Outage], bool]) -> Iterator[Event]:
        while self.down and self.down.outage and is_worth_it(self.down.outage):
            with idle():
                if self.impatient.wait(POLL_S):
                    return
            yield from self._catch_up()

    def _must_hold_back(self, outage: Outage) -> bool:
        """A file fills the backlog at once, and must outlast as long an outage as live speech."""
        room_s = outage.settings.backlog_s
        return self._fed_s > room_s > time.monotonic() - self._calm_at

    def _make_room(self) -> Iterator[Event]:
        if outage := self._hearing.outage:
            self._flow.backlog.skip_to(round(outage.settings.backlog_s * SAMPLE_RATE))
        if outage := self._translating.outage:
            room_s = outage.settings.backlog_s
            if ends := self._flow.lines.give_up(self._flow.consumed / SAMPLE_RATE - room_s):
                self._translating.give_up()
                if self._last_given_up is not outage:
                    message = f"Lines that have waited for {room_s:g} s now end untranslated."
                    yield SessionWarning(code="untranslated", message=message)
                self._last_given_up = outage
                yield from ends
