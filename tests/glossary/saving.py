"""Glossary files, as the programs that interpreters use write them."""

import csv
import io
import zipfile

import openpyxl
import xlsxwriter

from sst.assist.glossary import parse_glossary

SHEET = "xl/worksheets/sheet1.xml"
HEADER = ["English", "German"]
TERMS = [
    ["interest rate", "Zinssatz"],
    ["European Central Bank (ECB)", "Europäische Zentralbank (EZB)"],
    ["lorry; truck", "Lastwagen"],
    ["Food, Drug and Cosmetic Act", "Lebensmittelgesetz"],
    ['the "small" size', "die kleine Größe"],
]
ENTRIES = (
    {"en": ("interest rate",), "de": ("Zinssatz",)},
    {"en": ("European Central Bank (ECB)",), "de": ("Europäische Zentralbank (EZB)",)},
    {"en": ("lorry", "truck"), "de": ("Lastwagen",)},
    {"en": ("Food, Drug and Cosmetic Act",), "de": ("Lebensmittelgesetz",)},
    {"en": ('the "small" size',), "de": ("die kleine Größe",)},
)


def read(data, languages="en,de"):
    return parse_glossary(
        data.encode() if isinstance(data, str) else data, "g", languages.split(",")
    )


def as_csv(rows, **options):
    text = io.StringIO(newline="")
    csv.writer(text, "excel", **options).writerows(rows)
    return text.getvalue()


def by_openpyxl(*sheets, edit=lambda sheet: None):
    """`edit` gets the first sheet."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for number, rows in enumerate(sheets, start=1):
        sheet = book.create_sheet(f"Sheet{number}")
        for row in rows:
            sheet.append(row)
    edit(book.worksheets[0])
    book.save(file)
    return file.getvalue()


def by_xlsxwriter(*sheets, edit=lambda book, sheet: None, **options):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        edit(book, book.worksheets()[0])
    return file.getvalue()


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return file.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


TBX_2008 = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE martif SYSTEM "TBXcoreStructV02.dtd">
<martif type="TBX" xml:lang="en"><text><body>
<termEntry id="1"><descrip type="subjectField">finance</descrip>
 <langSet xml:lang="en-GB"><tig><term>interest <hi>rate</hi></term></tig></langSet>
 <langSet xml:lang="DE">
  <tig><term>Zinsfuß</term>
   <termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
  <tig><term>Zins</term><termNote type="administrativeStatus">admittedTerm-admn-sts</termNote></tig>
  <ntig><termGrp><term>Zinssatz</term><termNote type="partOfSpeech">noun</termNote>
   <termNote type="administrativeStatus">preferredTerm-admn-sts</termNote></termGrp></ntig>
 </langSet></termEntry>
<termEntry id="2"><langSet xml:lang="en"><tig><term>R&amp;D</term></tig></langSet>
 <langSet xml:lang="de"><tig><term><![CDATA[F&E]]></term></tig></langSet></termEntry>
<termEntry id="3"><langSet xml:lang="en"><tig><term>mobile</term></tig></langSet>
 <langSet xml:lang="de"><tig><term>Handy</term>
  <termNote type="administrativeStatus">forbidden</termNote></tig></langSet></termEntry>
</body></text></martif>
"""
TBX_3 = """<?xml version="1.0" encoding="UTF-8"?>
<tbx type="TBX-Basic" style="dct" xml:lang="en" xmlns="urn:iso:std:iso:30042:ed-2"
 xmlns:min="http://www.tbxinfo.net/ns/min"><text><body>
<conceptEntry id="1"><min:subjectField>finance</min:subjectField>
 <langSec xml:lang="en"><termSec><term>interest rate</term></termSec></langSec>
 <langSec xml:lang="de-DE">
  <termSec><term>Zinsfuß</term>
   <min:administrativeStatus>supersededTerm-admn-sts</min:administrativeStatus></termSec>
  <termSec><term>Zins</term><termNote type="usageStatus">admitted</termNote></termSec>
  <termSec><term>Zinssatz</term>
   <note>Not the deprecated one.</note></termSec>
 </langSec></conceptEntry>
<conceptEntry id="2"><langSec xml:lang="en"><termSec><term>R&amp;D</term></termSec></langSec>
 <langSec xml:lang="de"><termSec><term>F&#38;E</term></termSec></langSec></conceptEntry>
<conceptEntry id="3"><langSec xml:lang="en"><termSec><term>mobile</term></termSec></langSec>
 <langSec xml:lang="de"><termSec><term>Handy</term>
  <termNote type="usageStatus">notRecommended</termNote></termSec></langSec></conceptEntry>
</body></text></tbx>
"""
