"""Reading the text files that users hand over: UTF-8, with any line ending."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from sst.errors import InputError

MAX_CHARACTERS = 50_000_000

# A byte that is not UTF-8 arrives as a lone surrogate; a NUL means UTF-16 or binary data.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def read_lines(path: str | Path) -> list[str]:
    """The file's lines without their endings; `MAX_CHARACTERS` in all at most."""
    try:
        with Path(path).open("rb") as file:
            return list(stream_lines(file, str(path)))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def stream_lines(file: BinaryIO, name: str) -> Iterator[str]:
    """The same for an open file or pipe, each line as it arrives. Closes `file`."""
    room = MAX_CHARACTERS
    with io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape") as text:
        lines = iter(lambda: text.readline(MAX_CHARACTERS + 1), "")
        for number, line in enumerate(lines, start=1):
            room -= len(line)
            if _NOT_TEXT.search(line):
                raise InputError(f"{name}, line {number}: not UTF-8 text; save it as UTF-8")
            if room < 0:
                raise InputError(f"{name} is over the limit of {MAX_CHARACTERS:,} characters")
            yield line.removesuffix("\n")
