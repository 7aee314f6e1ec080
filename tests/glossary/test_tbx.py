"""TBX of 2008 and of version 3."""

import pytest

from sst.errors import InputError
from tests.glossary.saving import TBX_3, TBX_2008, read


@pytest.mark.parametrize("text", [TBX_2008, TBX_3], ids=["2008", "3"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_a_forbidden_term_is_recognised_but_never_offered(text, encoding):
    glossary = read(text.replace("UTF-8", encoding.removesuffix("-sig")).encode(encoding))
    assert glossary.pairs("en", "de") == [("interest rate", "Zinssatz"), ("R&D", "F&E")]
    assert dict(glossary.pairs("de", "en"))["Zinsfuß"] == "interest rate"
    assert glossary.skipped == ((15, "no allowed German term"),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TBX_2008.replace("</termEntry>", "", 1), "damaged: mismatched tag: line 18"),
        (TBX_3.replace('lang="de', 'lang="fr'), "it has English and French, but no German"),
        ('<?xml version="1.0"?><tmx/>', "<tmx> markup, not TBX"),
        ("<martif/>", "it has no terms"),
    ],
    ids=["damaged", "language", "tmx", "empty"],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_no_other_file_is_opened(tmp_path):
    outside = tmp_path / "outside.dtd"
    outside.write_text('<!ENTITY word "leaked">')
    text = TBX_2008.replace("R&amp;D", "&word;")
    glossary = read(text.replace("TBXcoreStructV02.dtd", outside.as_uri()))
    assert glossary.entries[1]["en"] == ("&word;",)
    with pytest.raises(InputError, match="its own entities"):
        read(f'<!DOCTYPE tbx [<!ENTITY word SYSTEM "{outside.as_uri()}">]><tbx>&word;</tbx>')
