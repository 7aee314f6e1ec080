"""XLSX workbooks.

openpyxl's worksheets either build every cell of a range or know nothing of merged and hidden
ones. So this uses the row parser beneath both, whose cost follows the cells that exist.
"""

import datetime
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser

from sst.assist.glossary.archive import checked_copy
from sst.assist.glossary.table import Allowance, Row, Table
from sst.errors import InputError

_TRUE = {"1", "true"}
_PERCENT_FORMATS = {9, 10}
_FIRST_CUSTOM_FORMAT = 164
_NEAR_COLUMNS = 100


def read_workbook(data: bytes) -> list[Table]:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return list(_tables(data))
    except InputError:
        raise
    except Exception as error:  # zipfile and openpyxl raise a dozen kinds on a damaged file
        raise InputError(
            "the workbook is damaged or of an unusual kind; open it and save it again as XLSX"
        ) from error


def _tables(data: bytes) -> Iterator[Table]:
    reader: Any = ExcelReader(checked_copy(data), keep_links=False)
    reader.read_manifest()
    reader.read_strings()
    reader.read_workbook()
    book, allowance = reader.wb, Allowance()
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
            rows = _rows(parser, percentages, allowance)
        yield Table(rows, sheet.name, sheet.state != "visible", _hidden_columns(parser))


def _rows(parser: Any, percentages: set[int], allowance: Allowance) -> list[Row]:
    rows, hidden = [], set()
    for number, parsed in parser.parse():
        texts = ((cell["column"] - 1, _text(cell, percentages)) for cell in parsed)
        layout = parser.row_dimensions.pop(str(number), {})
        if cells := {column: text for column, text in texts if text}:
            allowance.admit_row(cells)
            rows.append(Row(number, cells))
            if layout.get("hidden") in _TRUE:
                hidden.add(number)
    rows.sort(key=lambda row: row.number)
    if parser.merged_cells:
        _fill_merged(rows, parser.merged_cells.mergeCell, allowance)
    if getattr(parser, "auto_filter", None):  # a filter hides rows only for the moment
        return rows
    return [row._replace(fault="hidden") if row.number in hidden else row for row in rows]


def _fill_merged(rows: list[Row], ranges: Any, allowance: Allowance) -> None:
    """A cell merged downwards counts for each of its rows. One merged across is a heading."""
    numbers = [row.number for row in rows]
    for merged in ranges:
        top, column = bisect_right(numbers, merged.min_row) - 1, merged.min_col - 1
        if top >= 0 and numbers[top] == merged.min_row and (text := rows[top].cells.get(column)):
            for row in rows[top + 1 : bisect_right(numbers, merged.max_row)]:
                allowance.admit_cells(text)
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
    """As far as a table with no header could reach."""
    spans = [span for span in parser.column_dimensions.values() if span.get("hidden") in _TRUE]
    return {
        column
        for span in spans
        for column in range(int(span["min"]) - 1, min(int(span["max"]), _NEAR_COLUMNS))
    }
