"""What only workbooks have: sheets, typed, merged and hidden cells, and formulas."""

import datetime

import pytest

from sst.errors import InputError
from tests.glossary.saving import ENTRIES, HEADER, TERMS, by_openpyxl, by_xlsxwriter, read, zipped

WRITERS = [by_openpyxl, by_xlsxwriter, lambda *s: by_xlsxwriter(*s, constant_memory=True)]


@pytest.mark.parametrize("save", WRITERS)
def test_each_sheet_has_its_own_layout_and_a_cover_is_listed(save):
    backwards = [row[::-1] for row in [HEADER, *TERMS[2:]]]
    glossary = read(save([["Client", "Acme"]], [HEADER, *TERMS[:2], ["bank"]], [], backwards))
    assert glossary.entries == ENTRIES
    cover, row = glossary.skipped
    assert cover.reason.startswith("the whole sheet: it has no header")
    assert row == (4, "no German term (sheet 'Sheet2')")


@pytest.mark.parametrize("save", WRITERS)
def test_sheets_with_no_header(save):
    assert read(save(TERMS[:2], TERMS[2:])).entries == ENTRIES


def test_cells_are_read_as_they_are_shown():
    def edit(book, sheet):
        sheet.write_rich_string("A2", "interest ", book.add_format({"bold": True}), "rate")
        sheet.write_formula("A3", '=LOWER("LOAN")', None, "loan")
        sheet.write("A4", 747)
        sheet.write("A5", 0.075, book.add_format({"num_format": "0.0%"}))
        sheet.write("A6", datetime.date(2001, 9, 11), book.add_format({"num_format": 14}))
        sheet.write_url("A7", "https://example.org", string="link")
        sheet.write_formula("A8", "=NA()", None, "#N/A")
        sheet.write_comment("A2", "no term")

    glossary = read(by_xlsxwriter([HEADER, *[["", "x"]] * 7], edit=edit))
    terms = [term for term, _ in glossary.pairs("en", "de")]
    assert terms == ["interest rate", "loan", "747", "7.5%", "2001-09-11", "link"]
    assert glossary.skipped == ((8, "no English term"),)


def test_a_cell_merged_downwards_counts_for_each_row():
    rows = [["Transport"], HEADER, ["lorry", "Lkw"], ["truck"]]
    data = by_openpyxl(rows, edit=lambda sheet: [*map(sheet.merge_cells, ["A1:B1", "B3:B4"])])
    assert read(data).pairs("en", "de") == [("lorry", "Lkw"), ("truck", "Lkw")]


def test_a_header_of_two_rows_is_refused_rather_than_misread():
    rows = [["English", "", "German"], ["Definition", "Term"] * 2, ["debt", "loan", "x", "Kredit"]]
    with pytest.raises(InputError, match="rows 1 and 2 both look like a header"):
        read(by_openpyxl(rows))


@pytest.mark.parametrize(("has_filter", "skipped"), [(False, ((2, "hidden"),)), (True, ())])
def test_a_hidden_row_is_skipped_unless_a_filter_hides_it(has_filter, skipped):
    def edit(_, sheet):
        sheet.set_row(1, options={"hidden": True})
        if has_filter:
            sheet.autofilter("A1:B6")

    glossary = read(by_xlsxwriter([HEADER, *TERMS], edit=edit))
    assert (glossary.entries, glossary.skipped) == (ENTRIES[len(skipped) :], skipped)


def test_a_hidden_sheet_is_listed():
    def edit(book, _):
        book.worksheets()[1].hide()

    glossary = read(by_xlsxwriter([HEADER, *TERMS], [HEADER, ["old", "alt"]], edit=edit))
    assert glossary.entries == ENTRIES
    assert glossary.skipped == ((1, "the whole sheet: it is hidden (sheet 'Sheet2')"),)


def test_a_chart_on_its_own_sheet_is_passed_over():
    def edit(book, _):
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Sheet1!$A$1:$A$2"})
        book.add_chartsheet().set_chart(chart)

    assert read(by_xlsxwriter([HEADER, *TERMS], edit=edit)).entries == ENTRIES


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (by_openpyxl(TERMS)[:-200], "damaged"),
        (zipped({"word/document.xml": "<a/>"}), "a Word document"),
        (zipped({"content.xml": "<a/>"}), "OpenDocument"),
        (zipped({"terms.csv": "a,b"}), "unpack the glossary"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"old Office file \(\.xls"),
        (b"%PDF-1.7", "a PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_kind_of_file_is_named(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)
