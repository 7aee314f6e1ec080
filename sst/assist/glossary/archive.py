"""Unzipping a workbook within limits, before a library that has none sees it."""

import io
import zipfile
from collections import Counter
from xml.parsers.expat import ExpatError

from sst.assist.glossary import limits
from sst.assist.glossary.markup import Walker
from sst.errors import InputError

# The other methods cannot be stopped after a number of bytes.
_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
_NOT_WORKBOOKS = {
    "word/document.xml": "a Word document; copy its table into a spreadsheet",
    "content.xml": "an OpenDocument file",
    "Index/Document.iwa": "a Numbers or Pages file",
    "xl/workbook.bin": "a binary Excel workbook (.xlsb)",
}
_UNUSED = ("xl/calcChain", "xl/drawings/", "xl/externalLinks/", "xl/media/", "xl/pivotCache/")
# openpyxl streams rows and strings, and holds all other elements at once.
_MAX_HELD_ELEMENTS = 300_000
_MAX_ELEMENTS_IN_ROW = 4 * limits.MAX_COLUMNS
_STREAMED = (["worksheet", "sheetData"], ["sst", "si"])


def checked_copy(data: bytes) -> io.BytesIO:
    """An uncompressed archive of only those parts that are XML within the limits."""
    limits.check(data.count(b"PK\x01\x02"), limits.MAX_PARTS, "zipped parts")
    copy, census = io.BytesIO(), _Census()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(copy, "w") as target:
        parts = {part.filename: part for part in source.infolist()}
        for name, kind in _NOT_WORKBOOKS.items():
            if name in parts:
                raise InputError(f"this is {kind}; save it as XLSX or CSV")
        if "[Content_Types].xml" not in parts:
            raise InputError("this is a zip archive; unpack the glossary from it")
        used = [part for name, part in parts.items() if not name.startswith(_UNUSED)]
        size = sum(part.file_size for part in used)
        limits.check(size, limits.MAX_UNZIPPED_BYTES, "bytes unzipped")
        for part in (part for part in used if part.compress_type in _METHODS):
            with source.open(part) as file:
                content = file.read(part.file_size)
            try:
                census.walk(content)
            except ExpatError:
                if part.filename.endswith((".xml", ".rels")) and part.filename.startswith("xl/"):
                    raise
            else:
                target.writestr(part.filename, content)
    return copy


class _Census(Walker):
    def __init__(self) -> None:
        super().__init__()
        self._counts: Counter[str] = Counter()
        self._in_row = 0

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        counts = self._counts
        if self.path[:2] not in _STREAMED:
            counts["held"] += 1
            limits.check(counts["held"], _MAX_HELD_ELEMENTS, "styles, links and the like")
        elif (tag, len(self.path)) in {("row", 3), ("si", 2)}:
            self._in_row = 0
            counts[tag] += 1
            limits.check(counts["si"], limits.MAX_CELLS, "filled cells")
        else:
            if tag in {"v", "is"}:
                counts["filled rows"] += counts["last filled"] != counts["row"]
                counts["last filled"] = counts["row"]
                counts["filled"] += 1
                limits.check(counts["filled rows"], limits.MAX_ROWS, "rows")
                limits.check(counts["filled"], limits.MAX_CELLS, "filled cells")
            self._in_row += 1
            limits.check(self._in_row, _MAX_ELEMENTS_IN_ROW, "XML elements in a row")
