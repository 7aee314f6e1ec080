"""CSV, TSV and typed lists."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from sst.assist.glossary import limits
from sst.assist.glossary.columns import ADD_HEADER
from sst.assist.glossary.sheet import Sheet, SheetRow, find_header, headings_of
from sst.errors import InputError

_QUOTING = ("\t", ";", ",", "|")
_TYPED = (" => ", "=", " - ", " – ", " — ", " -> ", "→", "，", "；", "：", ": ")
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# Where a separator looks like punctuation.
_LOOSE = {",": re.compile(r", |\d,\d"), ";": re.compile("; ")}
_SAMPLE_ROWS = 200
_MAX_LINES = 2**20 + 1  # a whole sheet, under a `sep=` line
_MAX_BADLY_QUOTED = 2_000
_MAX_LINES_IN_ROW = 200


def read_delimited(text: str, languages: Sequence[str]) -> Sheet:
    limits.check(max(text.count("\n"), text.count("\r")), _MAX_LINES, "lines")
    lines = _LINE.findall(text)
    if declared := _DECLARED.fullmatch(lines[0]):
        lines[0], separator = "\n", declared[1]
    else:
        separator = _separator(lines, languages)
    limits.check(text.count(separator), limits.MAX_MARKUP, "cells")
    return Sheet(list(_rows(lines, separator)))


def _separator(lines: list[str], languages: Sequence[str]) -> str:
    """The separator that reveals a header, or else the one that splits the most rows."""
    sample = list(islice((line for line in lines if line.strip()), _SAMPLE_ROWS))
    text, split = "".join(sample), {}
    for separator in (each for each in (*_QUOTING, *_TYPED) if each in text):
        rows = list(_rows(sample, separator))
        header = find_header(rows, languages)
        if header and len(headings_of(header, languages)) > 1:
            return separator
        split[separator] = sum(len(row.cells) > 1 and not _cuts_quotes(row) for row in rows)
    best = [each for each in split if split[each] == max(split.values()) > 0]
    if not best or 2 * split.get("\t", 0) >= len(sample):
        return "\t"
    # In "Bank, Ufer" the space shows that the comma is punctuation.
    tight = [each for each in best if each in _QUOTING and f"{each} " not in text]
    best = tight or [each for each in best if each not in _LOOSE] or best
    if len(best) > 1 and best[1] not in best[0]:
        raise InputError(
            f"both {best[0]!r} and {best[1]!r} could separate its columns; {ADD_HEADER}"
        )
    return best[0]


def _cuts_quotes(row: SheetRow) -> bool:
    return sum(cell.count('"') % 2 for cell in row.cells.values()) > 1


def _rows(lines: list[str], separator: str) -> Iterator[SheetRow]:
    """The filled rows, numbered as in a spreadsheet: a line break in quotes starts no row."""
    table_limits, loose = limits.TableLimits(), _LOOSE.get(separator)
    badly_quoted = limits.Tally(_MAX_BADLY_QUOTED, "badly quoted rows")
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
            table_limits.admit_row(cells)
            fault = "a comment" if line.startswith("# ") else fault
            yield SheetRow(number, cells, fault, separator if loose and loose.search(line) else "")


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
