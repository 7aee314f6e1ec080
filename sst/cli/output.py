"""Where results go: standard output, or the file named by `-o`."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from sst.errors import InputError


def check_output(name: str | None, inputs: Iterable[str | None]) -> None:
    """Refuses, without touching it, a file that cannot be written or that is one of `inputs`."""
    if name is None or name == "-":
        return
    path = Path(name)
    try:
        if path.is_dir():
            raise InputError(f"cannot write {name}: it is a directory")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {name}: there is no directory {path.parent}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"cannot write {name}: permission denied")
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror}") from None
    for source in filter(None, inputs):
        with suppress(OSError):  # a URL, or a file that is yet to be made
            read = os.fstat(0) if source == "-" else Path(source).stat()
            if path.is_file() and os.path.samestat(read, path.stat()):
                raise InputError(f"cannot write {name}: it is also an input")


@contextmanager
def open_output(name: str | None) -> Iterator[TextIO]:
    """Files and pipes get UTF-8, whatever the locale."""
    to_stdout = name is None or name == "-"
    try:
        if to_stdout:
            if isinstance(sys.stdout, io.TextIOWrapper):
                encoding = None if sys.stdout.isatty() else "utf-8"
                sys.stdout.reconfigure(encoding=encoding, errors="replace")
            yield sys.stdout
        else:
            with Path(str(name)).open("w", encoding="utf-8") as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        if to_stdout:
            discard_stdout()
        place = "standard output" if to_stdout else name
        raise InputError(f"cannot write {place}: {error.strerror}") from None


def discard_stdout() -> None:
    """Python flushes standard output once more as it exits, and would complain of a broken one."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
