"""Which size of recogniser a live session uses: the best that the machine has room for."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from threading import Lock, Thread
from weakref import WeakKeyDictionary

from sst.asr.stream import Recognition
from sst.audio import SAMPLE_RATE
from sst.errors import SstError
from sst.events import SessionWarning

Recognisers = Mapping[str, Callable[[int], Recognition]]  # by language

_USABLE_SHARE = 0.7  # of the cores. The rest is for bursts, and for sessions that get a small size.
_SILENT_S = 15  # after which a session no longer counts as load
_CALM = 30 * SAMPLE_RATE  # before a session steps up again; it doubles at each overload

_log = logging.getLogger(__name__)


class Size:
    """One model. It is loaded in the background, so that no talk waits for it."""

    def __init__(self, model: str, cores: float, load: Callable[[], Recognisers]) -> None:
        """`cores` is what one live session with it keeps busy."""
        self.model, self.cores, self._load = model, cores, load
        self.recognisers: Recognisers | None = None
        self._requested = Lock()

    def load(self) -> None:
        self.recognisers = self._load()

    def is_ready(self) -> bool:
        """Starts the loading, if nobody has."""
        if self.recognisers is None and self._requested.acquire(blocking=False):
            Thread(target=self.try_to_load, name="sst-load", daemon=True).start()
        return self.recognisers is not None

    def try_to_load(self) -> None:
        try:
            self.load()
        except SstError as error:
            _log.warning("Overloaded sessions cannot step down to %s: %s", self.model, error)


class Capacity:
    """The cores that the live sessions of one process keep busy."""

    def __init__(self, cores: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._cores, self._clock, self._lock = cores, clock, Lock()
        self._claims: WeakKeyDictionary[object, tuple[float, float]] = WeakKeyDictionary()

    def claim(self, session: object, cores: float) -> None:
        with self._lock:
            self._claims[session] = cores, self._clock()

    def has_room(self, session: object, cores: float) -> bool:
        """A session alone always has."""
        with self._lock:
            since = self._clock() - _SILENT_S
            claims = [claim for other, claim in self._claims.items() if other is not session]
        taken = sum(claimed for claimed, at in claims if at > since)
        return not taken or taken + cores <= self._cores * _USABLE_SHARE


class Sizer:
    """One session's place on a ladder of sizes. The first is the best, and is loaded."""

    def __init__(self, ladder: Sequence[Size], capacity: Capacity) -> None:
        self._ladder, self._capacity = ladder, capacity
        self._rung, self._has_begun = 0, False
        self._calm, self._stays_until = _CALM, 0
        self.is_live = False  # audio that is not live is slowed instead, and keeps the best size

    def recognition(self, language: str, origin: int) -> Recognition:
        recognisers = self._ladder[self._rung].recognisers
        assert recognisers
        return recognisers[language](origin)

    def note_speech(self) -> None:
        if self.is_live:
            self._capacity.claim(self, self._ladder[self._rung].cores)

    def release(self) -> None:
        self._capacity.claim(self, 0)

    def wanted(self, is_behind: bool, now: int) -> int:
        """The step to take at the next pause: 1 to a smaller size, -1 to a larger one, or 0."""
        rung, ladder = self._rung, self._ladder
        is_new = self.is_live and not self._has_begun
        if is_behind or (is_new and not self._capacity.has_room(self, ladder[rung].cores)):
            return int(rung + 1 < len(ladder) and ladder[rung + 1].is_ready())
        self._has_begun |= self.is_live
        may_rise = rung > 0 and now >= self._stays_until
        return -int(may_rise and self._capacity.has_room(self, ladder[rung - 1].cores))

    def review(self, is_behind: bool, now: int) -> Iterator[SessionWarning]:
        """Between two stretches of speech. `now` is the session's clock, in samples."""
        step = self.wanted(is_behind, now)
        self._rung += step
        model = self._ladder[self._rung].model
        if step > 0:
            self._stays_until, self._has_begun = now + self._calm, True
            self._calm *= 2 if is_behind else 1
            cause = "is overloaded" if is_behind else "is busy with other sessions"
            message = f"The machine {cause}, so {model} takes over. It makes more errors."
            yield SessionWarning(code="model", message=message)
        elif step < 0:
            message = f"The machine has room again, so {model} takes over."
            yield SessionWarning(code="model", message=message)
        self.note_speech()
