"""However a file is damaged, it gives a sound glossary or an `InputError`."""

import json
import random
import re

import pytest

from sst.assist.glossary import Glossary
from sst.errors import InputError
from tests.glossary import saving
from tests.glossary.saving import HEADER, TERMS, read

PIECES = [
    *(bytes([byte]) for byte in b"\"',;\t|\r\n\0()[]{}<>&=#/-\xff\x81"),
    *b"sep= en de Source Notes 0 -1 1e999 nan 99999999999 XFD1048576 null \\ud800 _xD800_".split(),
    *"（ 中文 \ufeff \u2028 İ <term> </tig> <row/> &#0; ]]>".encode().split(b" "),
]
TABLE = [["Title"], [*HEADER, "Abbr."], *TERMS, [1.5, True], ["x", "y"]]
WORKBOOK = saving.by_xlsxwriter(
    TABLE,
    TERMS,
    edit=lambda _, sheet: (
        sheet.merge_range("C3:C4", "IR"),
        sheet.set_column("D:E", options={"hidden": True}),
    ),
)
SAMPLES = {
    "csv": saving.as_csv(TABLE).encode(),
    "sep": b"sep=;\r\n" + saving.as_csv(TERMS[:2], delimiter=";").encode("cp1252"),
    "unicode text": saving.as_csv(TABLE, delimiter="\t").encode("utf-16"),
    "tbx 2008": saving.TBX_2008.encode(),
    "tbx 3": saving.TBX_3.encode(),
    "json": json.dumps(Glossary(saving.ENTRIES).to_dict()).encode(),
    "zip": saving.zipped({n: c for n, c in saving.unzipped(WORKBOOK).items() if "docP" not in n}),
}
ROUNDS = 200


def damaged(data, chance):
    for _ in range(chance.randint(1, 3)):
        values = [found.span() for found in re.finditer(rb'(?<=[">])[^"<>=]+(?=["<])', data)]
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice([0, 0, 1, 10, 100])
        if values and chance.random() < 0.6:  # keeps the syntax, and so reaches further in
            start, end = chance.choice(values)
        piece = chance.choice([*PIECES, b"", chance.randbytes(2), data[start:end] * 3])
        data = data[:start] + piece + data[end:]
    return data


def is_read(data):
    try:
        glossary = read(data)
    except InputError as error:
        message = str(error)
    else:
        stored = json.dumps(glossary.to_dict(), ensure_ascii=False).encode()
        assert Glossary.from_dict(json.loads(stored)).entries == glossary.entries
        assert all(term and target for term, target in glossary.pairs("en", "de"))
        return True
    assert message.isprintable()
    return False


@pytest.mark.parametrize("kind", SAMPLES)
def test_damaged_bytes(kind):
    chance = random.Random(kind)
    outcomes = [is_read(damaged(SAMPLES[kind], chance)) for _ in range(ROUNDS)]
    assert any(outcomes)


def test_damage_inside_a_workbook():
    chance, parts = random.Random(0), saving.unzipped(WORKBOOK)
    names = chance.choices([*parts, *[saving.SHEET] * 10], k=ROUNDS)
    files = (saving.zipped(parts | {name: damaged(parts[name], chance)}) for name in names)
    assert set(map(is_read, files)) == {True, False}
