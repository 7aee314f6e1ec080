"""Reading audio on its own thread, so that a silent pipe or network never blocks a stop."""

import math
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from sst.audio import SAMPLE_RATE, Samples
from sst.audio.arrivals import Arrivals

PIECE = SAMPLE_RATE // 10
AHEAD_PIECES = 1000  # holds a live source's audio while the models load
LAST_PIECES = 64  # a few seconds: finishing a longer backlog would not feel like stopping
POLL_S = 0.1


class Reader:
    def __init__(self, chunks: Iterable[Samples]) -> None:
        self._chunks = chunks
        self._queue: queue.Queue[Samples | Exception | None] = queue.Queue(AHEAD_PIECES)
        self._arrivals = Arrivals()
        self._read_s = self._taken_s = 0.0  # each is written by one thread only
        self._early_s = math.inf  # what is left of the backlog from before the first piece
        self._started = threading.Event()
        self._closed = threading.Event()
        self._early_error: Exception | None = None
        self._thread = threading.Thread(target=self._read, name="audio reader", daemon=True)
        self._thread.start()

    @property
    def overdue_s(self) -> float:
        """The audio of a live source that has been kept waiting, other than for the start."""
        return self._arrivals.overdue_s(max(self._read_s - self._taken_s - self._early_s, 0.0))

    def wait_for_audio(self) -> None:
        """Returns once there is some, and raises what the source raised if there is none."""
        while not self._started.wait(POLL_S):
            pass
        if self._early_error:
            raise self._early_error

    def pieces(self, stopped: Callable[[], bool], finish_backlog: bool) -> Iterator[Samples]:
        """The audio, until it ends or `stopped()`. The source's error comes after its audio."""
        while not stopped():
            try:
                item = self._queue.get(timeout=POLL_S)
            except queue.Empty:
                continue
            # Ctrl-C also ends the program that feeds a pipe, which then looks truncated.
            if item is None or (isinstance(item, Exception) and stopped()):
                return
            if isinstance(item, Exception):
                raise item
            self._taken_s += len(item) / SAMPLE_RATE
            self._early_s = min(self._early_s, self._read_s - self._taken_s)
            yield item
        if finish_backlog:
            yield from islice(self._backlog(), LAST_PIECES)

    def close(self) -> None:
        self._closed.set()
        self._thread.join(3 * POLL_S)  # a thread blocked on its source ends with the process

    def _backlog(self) -> Iterator[Samples]:
        while not self._queue.empty():
            item = self._queue.get()
            if item is not None and not isinstance(item, Exception):
                yield item

    def _read(self) -> None:
        try:
            for chunk in self._chunks:
                self._started.set()
                self._read_s += len(chunk) / SAMPLE_RATE
                self._arrivals.note(len(chunk) / SAMPLE_RATE)
                for start in range(0, len(chunk), PIECE):
                    if not self._put(chunk[start : start + PIECE]):
                        return
            self._put(None)
        except Exception as error:
            if not self._started.is_set():
                self._early_error = error
            self._put(error)
        finally:
            self._started.set()

    def _put(self, item: Samples | Exception | None) -> bool:
        while not self._closed.is_set():
            if self._queue.full():
                self._arrivals.hold_back()
            try:
                self._queue.put(item, timeout=POLL_S)
            except queue.Full:
                continue
            return True
        return False
