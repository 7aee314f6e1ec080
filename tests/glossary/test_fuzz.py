"""However a file is damaged, it gives a sound glossary or an `InputError`."""

import json
import random

import pytest

from sst.assist.glossary import Glossary
from sst.errors import InputError
from tests.fuzz.damage import damaged
from tests.fuzz.effort import SCALE, SEED
from tests.glossary import saving
from tests.glossary.saving import HEADER, TERMS, read

pytestmark = pytest.mark.fuzz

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
ROUNDS = 200 * SCALE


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
    chance = random.Random(f"{kind} {SEED}")
    outcomes = [is_read(damaged(SAMPLES[kind], chance)) for _ in range(ROUNDS)]
    assert is_read(SAMPLES[kind])
    assert not all(outcomes)


def test_damage_inside_a_workbook():
    chance, parts = random.Random(SEED), saving.unzipped(WORKBOOK)
    names = chance.choices([*parts, *[saving.SHEET] * 10], k=ROUNDS)
    files = (saving.zipped(parts | {name: damaged(parts[name], chance)}) for name in names)
    assert set(map(is_read, files)) == {True, False}
