"""The audio that the command line names, checked before any model is loaded."""

import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from sst.audio import Samples
from sst.audio.decode import decode, decode_stream, duration
from sst.audio.microphone import Microphone
from sst.audio.pacing import paced
from sst.cli.reader import Reader
from sst.errors import InputError


class AudioInput:
    """A file, a URL, `-` for standard input, or None for the microphone."""

    def __init__(self, source: str | None, realtime: bool) -> None:
        self.is_microphone = source is None
        self.title = Path(source).stem if source and Path(source).is_file() else "stream"
        self.duration_s = None if source is None or source == "-" else duration(source)
        self._realtime = realtime and source is not None
        self._reader: Reader | None = None
        self._player: Reader | None = None
        if source is None:
            self._microphone = Microphone()
        else:
            self._reader = Reader(_standard_input() if source == "-" else decode(source))
            self._reader.wait_for_audio()

    @property
    def overdue_s(self) -> float:
        reader = self._player or self._reader
        return reader.overdue_s if reader else 0.0

    def pieces(self, stopped: Callable[[], bool]) -> Iterator[Samples]:
        # The microphone starts only now, so that the first words are not late by the load time.
        self._reader = self._reader or Reader(self._microphone)
        is_live = self.duration_s is None and not self._realtime
        pieces = self._reader.pieces(stopped, finish_backlog=is_live)
        if self._realtime:  # on a thread of its own, as a speaker waits for nobody
            self._player = Reader(paced(pieces))
            return self._player.pieces(stopped, finish_backlog=False)
        return pieces

    def close(self) -> None:
        for reader in filter(None, (self._player, self._reader)):
            reader.close()


def _standard_input() -> Iterator[Samples]:
    if os.isatty(0):
        raise InputError("standard input is a terminal: pipe audio in, name a file, or use --mic")
    # Unbuffered, because Python aborts at exit if a thread is blocked inside `sys.stdin.buffer`.
    return decode_stream(io.FileIO(0, closefd=False), "standard input")
