"""How a cell is understood, and the JSON form."""

import json

import pytest

from sst.assist.glossary import Glossary, plain, spoken_forms
from sst.assist.glossary.wording import split_synonyms
from sst.errors import InputError
from tests.glossary.saving import TBX_3, read


@pytest.mark.parametrize(
    ("cell", "terms"),
    [
        ("lorry;truck | HGV / van\r\nbus；coach", ["lorry", "truck", "HGV", "van", "bus", "coach"]),
        (" km/h,\xa0m/s\u200b ", ["km/h, m/s"]),
        ("Bank (f.; Pl. Banken)", ["Bank (f.; Pl. Banken)"]),
        ("Zentralbank\r\n(ZB)", ["Zentralbank (ZB)"]),
        ("R&amp;D; R&D; research", ["R&amp;D", "R&D", "research"]),
        ("<b>x</b>", ["<b>x</b>"]),
        ("–; ???; #REF!", []),
    ],
)
def test_synonyms(cell, terms):
    assert split_synonyms(cell) == terms


@pytest.mark.parametrize(
    ("term", "forms"),
    [
        ("European Central Bank (ECB)", ["European Central Bank", "ECB"]),
        ("ECB (European Central Bank)", ["ECB", "European Central Bank"]),
        ("国内生产总值（GDP）", ["国内生产总值", "GDP"]),
        ("United States (US)", ["United States", "US"]),
        ("truck (US)", ["truck"]),
        ("Bank (f.)", ["Bank"]),
        ("401(k)", ["401(k)"]),
    ],
)
def test_what_a_speaker_may_say(term, forms):
    assert (spoken_forms(term), plain(term)) == (forms, forms[0])


def test_the_first_entry_wins_a_shared_term():
    glossary = read("en,de\nbank,Bank; Geldhaus\nbank,Ufer\n")
    assert glossary.pairs("en", "de") == [("bank", "Bank")]
    assert glossary.pairs("de", "en") == [("Bank", "bank"), ("Geldhaus", "bank"), ("Ufer", "bank")]


def test_the_json_form_keeps_everything():
    glossary = read(TBX_3)
    assert read(json.dumps(glossary.to_dict())) == glossary


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([], "a list of `entries`"),
        ({"format": 2, "entries": []}, "format 1"),
        ({"entries": [{"en": "a"}, "b"]}, "entry 2 must map"),
        ({"entries": [{"en": 1}]}, "must be text"),
        ({"entries": [{"Germn": "a"}]}, "unknown language 'Germn'"),
        ({"entries": [{"en": ["a" * 301]}]}, "300 characters"),
        ({"entries": [], "skipped": [1]}, "`row` and a `reason`"),
    ],
)
def test_bad_json_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        Glossary.from_dict(data)
