"""From a file to a `Glossary`."""

import csv
from collections.abc import Sequence
from pathlib import Path

from sst.assist.glossary import limits
from sst.assist.glossary.model import Glossary
from sst.errors import InputError


def read_glossary(path: str | Path, languages: Sequence[str]) -> Glossary:
    """`languages` are the session's, source first: the columns of a file with no header."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(limits.MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    return parse_glossary(data, str(path), languages)


def parse_glossary(data: bytes, name: str, languages: Sequence[str]) -> Glossary:
    """The same for a file's bytes."""
    limits.check(len(data), limits.MAX_BYTES, "bytes")
    rows = list(csv.reader(data.decode("utf-8-sig", "replace").splitlines()))
    if rows and set(rows[0]) >= set(languages):
        languages = rows.pop(0)
    return Glossary.from_dict({"entries": [dict(zip(languages, r, strict=False)) for r in rows]})
