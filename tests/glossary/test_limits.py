"""Files that are small, but would cost much to read."""

import pytest

from sst.assist.glossary import limits
from sst.errors import InputError
from tests.glossary import saving
from tests.glossary.saving import HEADER, SHEET, TERMS, read

PARTS = saving.unzipped(saving.by_xlsxwriter([HEADER, *TERMS]))
ENTITIES = b'<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;&a;">]>'


def workbook(old, new):
    assert old in PARTS[SHEET]
    return saving.zipped(PARTS | {SHEET: PARTS[SHEET].replace(old, new, 1)})


FILES = {
    "bytes unzipped": lambda: workbook(b"<row", b" " * limits.MAX_UNZIPPED_BYTES + b"<row"),
    "zipped parts": lambda: saving.zipped(PARTS | {str(n): b"" for n in range(limits.MAX_PARTS)}),
    "its own entities": lambda: workbook(b"<worksheet", ENTITIES + b"<worksheet"),
    "levels of XML": lambda: workbook(b"<row", b"<a>" * 99 + b"<row"),
    "bytes in a tag": lambda: workbook(b"<row", b"<row" + b" " * 2 * limits.MAX_TAG_BYTES),
    "elements in a row": lambda: workbook(b"<c ", b"<c/>" * 70_000 + b"<c "),
    "columns": lambda: b"en,de\na" + b"," * 20_000,
    "lines": lambda: b"en,de" + b"\n" * (2 << 20),
    "33,554,432 bytes": lambda: bytes(limits.MAX_BYTES + 1),
}


@pytest.mark.parametrize("cause", FILES)
def test_it_is_refused_with_the_limit(cause):
    with pytest.raises(InputError, match=cause):
        read(FILES[cause]())


def test_a_sheet_that_reaches_its_last_cell_costs_only_the_cells_that_it_has():
    far = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    merged = b'<mergeCells><mergeCell ref="C1:XFC1048576"/></mergeCells>'
    assert read(workbook(b"</sheetData>", far + merged)).entries == saving.ENTRIES
