"""CSV, TSV and typed lists."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from sst.assist.glossary import limits
from sst.assist.glossary.header import find_header
from sst.assist.glossary.order import ADD_HEADER
from sst.assist.glossary.table import Allowance, Row, Table
from sst.errors import InputError

_QUOTING = ("\t", ";", ",", "|")
_TYPED = (" = ", "=", " - ", " – ", " — ", " -> ", " => ", "→", "，", "；", "：", ": ")
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# Where a separator looks like punctuation.
_LOOSE = {",": re.compile(r", |\d,\d"), ";": re.compile("; ")}
_SAMPLE_ROWS = 200
_MAX_LINES = 2**20 + 1  # a whole sheet, under a `sep=` line
_MAX_BADLY_QUOTED = 2_000
_MAX_LINES_IN_ROW = 200


def read_delimited(text: str, languages: Sequence[str]) -> Table:
    limits.check(max(text.count("\n"), text.count("\r")), _MAX_LINES, "lines")
    lines = _LINE.findall(text)
    if declared := _DECLARED.fullmatch(lines[0]):
        lines[0], separator = "\n", declared[1]
    else:
        separator = _separator(lines, languages)
    limits.check(text.count(separator), limits.MAX_MARKUP, "cells")
    return Table(list(_rows(lines, separator)))


def _separator(lines: list[str], languages: Sequence[str]) -> str:
    """The one that reveals a header, or else splits the most rows most evenly."""
    sample = list(islice((line for line in lines if line.strip()), _SAMPLE_ROWS))
    text = "".join(sample)
    present = [each for each in (*_QUOTING, *_TYPED) if each in text]
    # " = " and "=" are one separator, typed in two ways.
    present = [each for each in present if each != " = " or text.count("=") == text.count(each)]
    present = [each for each in present if each != "=" or " = " not in present]
    fits = {each: _fit(sample, text, each, languages) for each in present}
    best = [each for each in fits if fits[each] == max(fits.values()) and fits[each][2]]
    if len(best) > 1:
        raise InputError(
            f"both {best[0]!r} and {best[1]!r} could separate its columns; {ADD_HEADER}"
        )
    return best[0] if best else "\t"


def _fit(lines: list[str], text: str, separator: str, languages: Sequence[str]) -> tuple[int, ...]:
    rows = list(_rows(lines, separator))
    split = [row for row in rows if len(row.cells) > 1 and not _cuts_quotes(row)]
    header = find_header(rows, languages)
    widths = Counter(max(row.cells) for row in split)
    is_usual = 2 * len(split) >= len(rows)
    return (
        bool(header and len(header.headings) > 1),
        separator == "\t" and is_usual,
        len(split),
        # In "Bank, Ufer" the space shows that the comma is punctuation.
        -text.count(f"{separator} "),
        separator in _QUOTING,
        max(widths.values(), default=0),
    )


def _cuts_quotes(row: Row) -> bool:
    return sum(cell.count('"') % 2 for cell in row.cells.values()) > 1


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """Numbered as a spreadsheet would: a line break in quotes starts no row."""
    allowance, loose = Allowance(), _LOOSE.get(separator)
    badly_quoted = limits.Budget(_MAX_BADLY_QUOTED, "badly quoted rows")
    at = number = 0
    while at < len(lines):
        line, fault, used = lines[at], "", 1
        number += 1
        limits.check(line.count(separator), limits.MAX_COLUMNS, "columns")
        if '"' not in line or len(separator) > 1 or separator == '"':
            values = line.split(separator)
        else:
            try:
                values, used = _quoted_row(lines, at, separator)
            except csv.Error:  # typed by hand, or from Google Sheets, whose TSV quotes nothing
                badly_quoted.spend()
                values = [_unquoted(value) for value in line.split(separator)]
                fault = "a quotation mark is not closed" if _is_left_open(values) else ""
        at += used
        if cells := {
            column: cell for column, value in enumerate(values) if (cell := value.strip())
        }:
            allowance.admit_row(cells)
            fault = "a comment" if line.startswith("# ") else fault
            yield Row(number, cells, fault, separator if loose and loose.search(line) else "")


def _quoted_row(lines: list[str], at: int, separator: str) -> tuple[list[str], int]:
    """The cells, and how many lines they took."""
    following = (lines[index] for index in range(at, min(at + _MAX_LINES_IN_ROW, len(lines))))
    reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
    return next(reader), reader.line_num


def _unquoted(value: str) -> str:
    whole = re.fullmatch(r'\s*"([^"]*)"\s*', value)
    return whole[1] if whole else value


def _is_left_open(values: list[str]) -> bool:
    return any(value.lstrip().startswith('"') and value.count('"') % 2 for value in values)
