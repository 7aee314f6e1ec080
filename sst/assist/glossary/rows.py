"""From tables to entries."""

from collections.abc import Sequence

from sst.assist.glossary.collecting import Collector, lacking, named
from sst.assist.glossary.columns import Columns, by_content, by_header
from sst.assist.glossary.header import Header, find_header, headings_of
from sst.assist.glossary.table import Row, Table
from sst.assist.glossary.wording import tidy
from sst.errors import InputError


def read_tables(tables: Sequence[Table], collector: Collector) -> None:
    """A sheet that cannot be read is listed as skipped, unless none can."""
    tables = [table for table in tables if table.rows]
    headers = [
        None if table.hidden else find_header(table.rows, collector.languages) for table in tables
    ]
    faults = []
    for table, header in zip(tables, headers, strict=True):
        collector.sheet = f"sheet {tidy(table.sheet)[:40]!r}" if len(tables) > 1 else ""
        try:
            columns = _columns(table, header, any(headers), collector.languages)
        except InputError as fault:
            collector.skip(table.rows[0].number, f"the whole sheet: {fault}")
            faults.append((not header, f"{collector.sheet}: {fault}".removeprefix(": ")))
        else:
            _read_rows(table.rows, header, columns, collector)
    if faults and len(faults) == len(tables):
        raise InputError(min(faults, key=lambda fault: fault[0])[1])


def _columns(
    table: Table, header: Header | None, any_header: bool, languages: Sequence[str]
) -> Columns:
    if table.hidden:
        raise InputError("it is hidden")
    if header is None:
        if any_header:  # a cover sheet's "Client, Acme" must not become a term
            raise InputError("it has no header that names languages, though another sheet has")
        return by_content(table, languages)
    columns = by_header(header, languages)
    if missing := lacking(languages, columns.terms.values()):
        row = header.rows[0]
        cells = ", ".join(repr(tidy(cell)[:40]) for cell in list(row.cells.values())[:12])
        raise InputError(
            f"the header in row {row.number} has no column for {named(missing, 'or')}: {cells}"
        )
    return columns


def _read_rows(
    rows: Sequence[Row], header: Header | None, columns: Columns, collector: Collector
) -> None:
    top = header.rows if header else []
    labels = _labels(top[0]) if top else None
    for row in rows:
        if top and row.number <= top[-1].number:
            if row.number < top[0].number:
                collector.skip(row.number, "above the header")
        elif row.fault:
            collector.skip(row.number, row.fault)
        elif labels and _labels(row) == labels:
            again = Header([row], headings_of(row, collector.languages))
            columns = by_header(again, collector.languages) if len(top) == 1 else columns
            collector.skip(row.number, "repeats the header")
        elif row.loose_separator and max(row.cells) >= columns.width:
            advice = f"put a cell that has a {row.loose_separator!r} in quotes"
            collector.skip(row.number, f"too many cells; {advice}")
        else:
            collector.add(row.number, columns.read(row.cells))


def _labels(row: Row) -> set[str]:
    return {cell.strip().casefold() for cell in row.cells.values()}
