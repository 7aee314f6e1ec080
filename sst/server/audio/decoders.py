"""Starts the processes of `decoder`, and keeps a few for the next upload."""

import atexit
import io
import os
import subprocess
import sys
from collections.abc import Generator
from contextlib import suppress
from queue import Empty, Full, Queue
from typing import BinaryIO, cast

import numpy as np
import psutil

from sst.audio import Samples
from sst.errors import InputError
from sst.server.audio import decoder

_Process = subprocess.Popen[bytes]

_MOST_KEPT_BYTES = 128 << 20
_spare: Queue[_Process] = Queue(maxsize=2)  # a start takes a fifth of a second


def decode_apart(file: BinaryIO, name: str) -> Generator[Samples, None, None]:
    """As `decode_stream`, but whatever `file` holds, it can harm only itself."""
    # What is all there goes over whole, since some formats cannot be read without seeking.
    whole = file.getvalue() if isinstance(file, io.BytesIO) else b""
    process, kind = _take(), None
    requests, replies = cast(tuple[BinaryIO, BinaryIO], (process.stdin, process.stdout))
    try:
        with suppress(BrokenPipeError):
            decoder.send(requests, decoder.BEGIN, f"{len(whole)} {name}".encode())
            requests.write(whole)
            requests.flush()
            while True:
                kind, content = decoder.receive(replies)
                if kind == decoder.READ:
                    decoder.send(requests, decoder.DATA, file.read(int(content)))
                elif kind == decoder.SAMPLES:
                    yield np.frombuffer(content, np.float32)
                else:
                    break
    finally:
        is_sound = kind in (decoder.DONE, decoder.REFUSED) and _is_lean(process)
        (_put_back if is_sound else _stop)(process)
    if kind != decoder.DONE:
        raise InputError(content.decode() if kind == decoder.REFUSED else decoder.too_costly(name))


def _take() -> _Process:
    with suppress(Empty):
        while (process := _spare.get_nowait()).poll() is not None:
            _stop(process)
        return process
    unkeyed = {name: value for name, value in os.environ.items() if not name.startswith("SST_")}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", decoder.__name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # NumPy's buffers for each core would count against the cap.
        env=unkeyed | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,  # it outlasts a Ctrl-C, and ends when the server's pipe closes
    )


def _is_lean(process: _Process) -> bool:
    """One that keeps memory after an upload would run short in the next, and skip packets."""
    with suppress(psutil.Error):
        return psutil.Process(process.pid).memory_info().rss < _MOST_KEPT_BYTES
    return False


def _put_back(process: _Process) -> None:
    try:
        _spare.put_nowait(process)
    except Full:
        _stop(process)


def _stop(process: _Process) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()
    process.wait()


@atexit.register
def _stop_spares() -> None:
    while not _spare.empty():
        _stop(_spare.get_nowait())
