"""From a file to a `Glossary`. Its content tells its format, whatever its name."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from sst import textfile
from sst.assist.glossary import limits
from sst.assist.glossary.collecting import Collector
from sst.assist.glossary.delimited import read_delimited
from sst.assist.glossary.model import Glossary
from sst.assist.glossary.rows import read_tables
from sst.assist.glossary.tbx import read_tbx
from sst.errors import InputError
from sst.languages import normalise

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old Office file (.xls, .doc), or one locked with a password",
    b"%PDF-": "a PDF",
    b"{\\rtf": "a rich text (RTF) document",
}
_XML = re.compile(r"\s*<(\?xml|!--|!doctype|martif|tbx|tmx|html)", re.IGNORECASE)
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{])')


def read_glossary(path: str | Path, languages: Sequence[str]) -> Glossary:
    """`languages` are the session's, source first: the columns of a file with no header."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(limits.MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    return parse_glossary(data, str(path), languages)


def parse_glossary(data: bytes, name: str, languages: Sequence[str]) -> Glossary:
    """The same for a file's bytes. `name` only appears in errors."""
    codes = tuple(dict.fromkeys(map(normalise, languages)))
    try:
        return _parse(data, codes)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error.__cause__


def _parse(data: bytes, languages: Sequence[str]) -> Glossary:
    limits.check(len(data), limits.MAX_BYTES, "bytes")
    for signature, kind in _NOT_READ.items():
        if data.startswith(signature):
            raise InputError(f"this is {kind}; save its terms as XLSX or CSV")
    collector = Collector(languages)
    if data.startswith(_ZIP):
        from sst.assist.glossary.workbook import read_workbook

        read_tables(read_workbook(data), collector)
    elif _JSON.match(text := textfile.decode(data, languages)):
        return Glossary.from_dict(parse_json(text))
    elif _XML.match(text):
        read_tbx(text, collector)
    elif text.strip():
        read_tables([read_delimited(text, languages)], collector)
    return collector.glossary()


def parse_json(text: str | bytes) -> object:
    """Its values are counted first, since each takes far more memory than its few characters."""
    marks = map(text.count, "[{,") if isinstance(text, str) else map(text.count, b"[{,")
    limits.check(sum(marks), 2 * limits.MAX_CELLS, "JSON values")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the JSON is damaged: {error}") from None
