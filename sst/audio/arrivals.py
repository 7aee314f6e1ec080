"""Tells audio that comes at the pace of speech from audio that is sent faster."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ROUND_S = 1.0
_FIRST_ROUNDS, _ROUNDS = 2, 8  # that must agree at the start, and later
_STEADY_S = 0.2  # by which they may differ
_FIRST_LEAD_S = 1.0
_SLACK_S = 0.5
_LONGEST_STALL_S = 10.0  # after a longer silence, a burst is an upload and no late speech
_PROMPTLY = 0.25  # of the time that a reply took: a piece that follows so soon was waiting for it


class Arrivals:
    """Tracks a source's lead: the seconds of audio received, minus the seconds elapsed.

    Jitter and large frames only lower the lead for a while, so its peak in each round is steady
    for a live source. One that stalls and then makes up for it stays under that level.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._piece_began = 0.0
        self._replied = -math.inf
        self._open_pieces = 0
        self._begin()

    def _begin(self) -> None:
        self._last: float | None = None
        self._round_began = self._lead = self._peak = self._trough = self._frame_s = 0.0
        self._level = _FIRST_LEAD_S
        self._punctual_lead = -math.inf  # just before the last piece that waited for no reply
        self._rounds: deque[tuple[float, float]] = deque(maxlen=_ROUNDS)
        self._is_live = self._is_ahead = False

    @property
    def is_live(self) -> bool:
        """Whether it has kept the pace of speech."""
        return self._is_live

    @property
    def is_ahead(self) -> bool:
        """Whether it has run ahead of speech, and has not kept a steady pace since."""
        return self._is_ahead

    def overdue_s(self, backlog_s: float) -> float:
        """How much of the unprocessed audio is late. Only a live source's can be."""
        unsent_s = max(self._punctual_lead + self._frame_s - self._lead, 0.0)
        return max(backlog_s + unsent_s - self._frame_s, 0.0) if self._is_live else 0.0

    def note(self, seconds: float) -> None:
        now = self._clock()
        if self._last is None or now - self._last > _LONGEST_STALL_S:
            self._begin()
            self._last = self._round_began = now
        self._lead -= now - self._last
        if now - self._round_began >= _ROUND_S:
            self._end_round()
            self._round_began, self._peak, self._trough = now, self._lead, self._lead
        self._trough = min(self._trough, self._lead)
        self._last, self._lead = now, self._lead + seconds
        self._peak = max(self._peak, self._lead)
        if self._lead > self._level + _SLACK_S:
            self._is_live, self._is_ahead = False, True

    def hold_back(self) -> None:
        """Notes that a full buffer is blocking the source, so its pace tells nothing for now.

        A live source goes on speaking meanwhile, so what it brings afterwards is no lead.
        """
        self._rounds.clear()
        if self._is_live:
            self._let_time_pass()
        else:
            self._last = self._clock()

    @contextmanager
    def piece(self) -> Iterator[None]:
        """Wraps one request of a source that sends its audio in many requests.

        If it waits for each reply, the replies set its pace and the backlog builds up on its side.
        """
        now = self._clock()
        promptly_s = min(_PROMPTLY * (self._replied - self._piece_began), _SLACK_S)
        if self._open_pieces or now - self._replied < promptly_s:
            self._rounds.clear()
            self._let_time_pass()
        elif self._last is not None:
            self._punctual_lead = self._lead - (now - self._last)
        self._piece_began, self._open_pieces = now, self._open_pieces + 1
        try:
            yield
        finally:
            self._replied, self._open_pieces = self._clock(), self._open_pieces - 1

    def _let_time_pass(self) -> None:
        """Counts the time since the last audio as our delay, and not as the source's stall."""
        now = self._clock()
        if self._last is not None:
            self._last, self._lead = now, self._lead - (now - self._last)

    def _end_round(self) -> None:
        self._rounds.append((self._peak, self._trough))
        needed = _ROUNDS if self._is_live or self._is_ahead else _FIRST_ROUNDS
        rounds = list(self._rounds)[-needed:]
        peaks = [peak for peak, _ in rounds]
        if len(rounds) == needed and max(peaks) - min(peaks) <= _STEADY_S:
            self._level, self._frame_s = max(peaks), min(peak - trough for peak, trough in rounds)
            self._is_live, self._is_ahead = True, False
            self._punctual_lead = min(self._punctual_lead, self._level - self._frame_s)
