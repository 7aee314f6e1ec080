"""XLSX workbooks.

openpyxl's worksheets either build every cell of a range or know nothing of merged and hidden
ones. So this uses the row parser beneath both, whose cost follows the cells that exist.
"""

import datetime
import io
import warnings
import zipfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import Any
from xml.parsers.expat import ExpatError

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser

from sst.assist.glossary import limits
from sst.assist.glossary.limits import TableLimits, XmlWalker
from sst.assist.glossary.sheet import Sheet, SheetRow
from sst.errors import InputError

_TRUE = {"1", "true"}
_PERCENT_FORMATS = {9, 10}
_FIRST_CUSTOM_FORMAT = 164
_NEAR_COLUMNS = 100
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


def read_workbook(data: bytes) -> list[Sheet]:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return list(_sheets(data))
    except InputError:
        raise
    except Exception as error:  # zipfile and openpyxl raise a dozen kinds on a damaged file
        raise InputError(
            "the workbook is damaged or of an unusual kind; open it and save it again as XLSX"
        ) from error


def _sheets(data: bytes) -> Iterator[Sheet]:
    reader: Any = ExcelReader(_checked_copy(data), keep_links=False)
    reader.read_manifest()
    reader.read_strings()
    reader.read_workbook()
    book, table_limits = reader.wb, TableLimits()
    apply_stylesheet(reader.archive, book)
    percentages = _percent_styles(book)
    sheets = {link.target: sheet for sheet, link in reader.parser.find_sheets()}
    if not sheets:
        raise InputError("no sheet can be read; save it as an ordinary (not strict) XLSX workbook")
    for part, sheet in sheets.items():
        with reader.archive.open(part) as source:
            parser = WorkSheetParser(
                source,
                reader.shared_strings,
                data_only=True,
                epoch=book.epoch,
                date_formats=book._date_formats,
            )
            rows = _rows(parser, percentages, table_limits)
        yield Sheet(rows, sheet.name, sheet.state != "visible", _hidden_columns(parser))


def _rows(parser: Any, percentages: set[int], table_limits: TableLimits) -> list[SheetRow]:
    rows, hidden = [], set()
    for number, parsed in parser.parse():
        texts = ((cell["column"] - 1, _text(cell, percentages)) for cell in parsed)
        layout = parser.row_dimensions.pop(str(number), {})
        if cells := {column: text for column, text in texts if text}:
            table_limits.admit_row(cells)
            rows.append(SheetRow(number, cells))
            if layout.get("hidden") in _TRUE:
                hidden.add(number)
    rows.sort(key=lambda row: row.number)
    if parser.merged_cells:
        _fill_merged(rows, parser.merged_cells.mergeCell, table_limits)
    if getattr(parser, "auto_filter", None):  # a filter hides rows only for the moment
        return rows
    return [row._replace(fault="hidden") if row.number in hidden else row for row in rows]


def _fill_merged(rows: list[SheetRow], ranges: Any, table_limits: TableLimits) -> None:
    """A cell merged downwards counts for each of its rows. One merged across is a heading."""
    numbers = [row.number for row in rows]
    for merged in ranges:
        top, column = bisect_right(numbers, merged.min_row) - 1, merged.min_col - 1
        if top >= 0 and numbers[top] == merged.min_row and (text := rows[top].cells.get(column)):
            for row in rows[top + 1 : bisect_right(numbers, merged.max_row)]:
                table_limits.admit_cells(text)
                row.cells[column] = text


def _text(cell: dict[str, Any], percentages: set[int]) -> str:
    match value := None if cell["data_type"] == "e" else cell["value"]:
        case None:
            return ""
        case str():
            return unescape(value).strip()
        case bool():
            return str(value).upper()
        case int() | float() if cell["style_id"] in percentages:
            return f"{value * 100:.13g}%"
        case float():
            return f"{value:.15g}"
        case datetime.datetime() if value.time() == datetime.time():
            return str(value.date())
    return str(value)


def _percent_styles(book: Any) -> set[int]:
    custom = enumerate(book._number_formats, start=_FIRST_CUSTOM_FORMAT)
    formats = _PERCENT_FORMATS | {number for number, code in custom if code.endswith("%")}
    return {index for index, style in enumerate(book._cell_styles) if style.numFmtId in formats}


def _hidden_columns(parser: Any) -> set[int]:
    """The hidden ones among the first columns, which a sheet with no header could use."""
    spans = [span for span in parser.column_dimensions.values() if span.get("hidden") in _TRUE]
    return {
        column
        for span in spans
        for column in range(int(span["min"]) - 1, min(int(span["max"]), _NEAR_COLUMNS))
    }


def _checked_copy(data: bytes) -> io.BytesIO:
    """Unzips the workbook within the limits, since openpyxl has none. Keeps only XML parts."""
    limits.check(data.count(b"PK\x01\x02"), limits.MAX_PARTS, "zipped parts")
    copy, counter = io.BytesIO(), _ElementCounter()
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
                counter.walk(content)
            except ExpatError:
                if part.filename.endswith((".xml", ".rels")) and part.filename.startswith("xl/"):
                    raise
            else:
                target.writestr(part.filename, content)
    return copy


class _ElementCounter(XmlWalker):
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
