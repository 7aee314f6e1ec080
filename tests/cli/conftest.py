"""The `sst` command: in this process on the shared weights, as a child, or in a terminal."""

import fcntl
import os
import struct
import subprocess
import sys
import termios
from contextlib import ExitStack, suppress
from typing import NamedTuple

import pyte
import pytest

from sst.cli.main import main

TALK = "The weather is very nice today. My brother takes the train to work."


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capfd):
    """`command(*words)` runs `sst` in this process."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capfd.readouterr())

    return run


@pytest.fixture
def shared_weights(monkeypatch, engines):
    """Spares `command` the loading of its own models."""
    from sst import cascade

    for name in ("Pipeline", "TextTranslator"):
        kind = getattr(cascade, name)
        monkeypatch.setattr(cascade, name, lambda *a, k=kind, **kw: k(*a, engines=engines, **kw))


@pytest.fixture
def spawn():
    """`spawn(*words, env={}, **popen_options)` starts `sst`, with pipes unless told otherwise."""
    with ExitStack() as stack:

        def start(*words, env=None, **options):
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            arguments = [sys.executable, "-m", "sst", *map(str, words)]
            process = subprocess.Popen(arguments, env=os.environ | (env or {}), **pipes | options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


class Terminal:
    """An emulated screen. `fd` is the end that a program writes to."""

    def __init__(self, columns=100, rows=30):
        self._reader, self.fd = os.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self.screen)

    def frames(self):
        """The rows that hold text, after each row drawn, until the program has let go."""
        os.close(self.fd)
        with os.fdopen(self._reader, "rb", buffering=0) as reader, suppress(OSError):
            while data := reader.read(4096):
                for piece in data.splitlines(keepends=True):
                    self._stream.feed(piece)
                    yield [row.rstrip() for row in self.screen.display if row.strip()]


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for name in ("COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)
    return Terminal()


@pytest.fixture(scope="session")
def talk(tmp_path_factory, speak, write_wav):
    """Two sentences, a clear pause apart."""
    return write_wav(tmp_path_factory.mktemp("cli") / "talk.wav", speak(TALK, pause_s=1.5))
