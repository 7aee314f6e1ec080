"""Glossary terms, found in a line as it grows."""

from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sst.assist.glossary import Glossary
from sst.assist.terms import LineTerms, Terms
from sst.languages import is_spaced
from sst.stable.vocabulary import split_units


def glossary(language, *terms):
    return Glossary(tuple({language: (term,), "it": (f"<{term}>",)} for term in terms))


def found(language, terms, text):
    """What was said and the term, which must be the same whole and a unit at a time."""
    held = Terms(glossary(language, *terms))
    whole = LineTerms(held, language, "it").advance(text, closed=True)
    line, grown = LineTerms(held, language, "it"), []
    for so_far in accumulate(split_units(text, is_spaced(language))):
        grown += line.advance(so_far, closed=False)
    assert grown + line.advance(text, closed=True) == whole
    assert all(match.target == f"<{match.term}>" for match in whole)
    return [(text[match.start : match.end], match.term) for match in whole]


FORMS = {
    "en": {
        "carbon tax": ["Carbon Taxes", "carbon-tax", "CARBON TAX", "ｃａｒｂｏｎ ｔａｘ"],
        "CARBON SINK": ["carbon sinks"],
        "policy": ["policies"],
        "criterion": ["criteria"],
        "child": ["children"],
        "emit": ["emitted", "emitting", "emits"],
        "underwrite": ["underwrote"],
        "emissions": ["emission"],
        "hearing": ["hearings"],
        "zorblax": ["Zorblaxes"],
        "tokenize": ["tokenizing"],
        "attorney general": ["attorneys general"],
        "women's rights": ["women’s rights"],
        "Parkinson's": ["Parkinson's"],
        "email": ["e-mail"],
        "health care": ["healthcare"],
        "café": ["cafe", "cafe\u0301s"],
        "COVID-19": ["Covid 19", "covid19"],
        "CO2": ["CO₂"],
        "US": ["U.S."],
        "NGO": ["NGOs", "ngo"],
        "NATO": ["Nato", "nato"],
        "GDP": ["gdp"],
        "C++": ["c++"],
        "Food, Drug and Cosmetic Act": ["Food Drug and Cosmetic Act"],
    },
    "de": {
        "erneuerbare Energie": ["erneuerbaren Energien", "Erneuerbarer Energie"],
        "Europäischer Rat": ["Europäischen Rates", "Europäische Rat"],
        "Krankenhaus": ["Krankenhäusern", "krankenhauses"],
        "Zinssatz": ["Zinssätze"],
        "Maßnahme": ["Massnahmen"],
        "Wärmepumpe": ["Waermepumpen", "Wärme-Pumpe"],
        "Quantenknoten": ["Quantenknotens"],
        "verabschieden": ["verabschiedet"],
    },
    "fr": {
        "énergie renouvelable": ["énergies renouvelables", "Energie renouvelable"],
        "journal officiel": ["journaux officiels"],
        "européen": ["européennes"],
        "chiffre d'affaires": ["chiffres d’affaires"],
    },
}


@pytest.mark.parametrize(
    ("language", "term", "said"),
    [(code, term, said) for code in FORMS for term in FORMS[code] for said in FORMS[code][term]],
)
def test_a_term_is_found_in_any_case_and_inflected(language, term, said):
    assert found(language, FORMS[language], f"Oh, {said}, ah") == [(said, term)]


@pytest.mark.parametrize(
    ("language", "terms", "text"),
    [
        ("en", ["WHO", "US", "IT", "AIDS"], "Who told us that it aids its users?"),
        ("en", ["US dollar"], "Give us dollars"),
        ("en", ["universe", "animal", "organ"], "university animation organization organic"),
        ("en", ["art", "CO", "won", "new"], "We won't start on CO2 articles or news"),
        ("en", ["hearing", "building"], "I hear that they built it"),
        ("en", ["carbon tax"], "Less carbon. Tax it, carbon, tax"),
        ("de", ["Rat", "Bar", "schön", "MIT"], "Der Bär kann schon mit Verrat raten"),
        ("zh", ["AI", "碳税"], "他说MAIL和碳，税"),
    ],
)
def test_other_words_are_not_taken_for_a_term(language, terms, text):
    assert found(language, terms, text) == []


def test_the_longest_term_wins_and_then_the_closest():
    terms = ["central bank", "European Central Bank", "bank", "European Union", "right", "rights"]
    text = "The European Central Bank's European bank rights, a central right"
    assert [term for _, term in found("en", terms, text)] == [
        "European Central Bank", "bank", "rights", "right",
    ]  # fmt: skip


def test_chinese_is_matched_by_characters_with_latin_words_amid_it():
    terms = ["人工智能", "人工", "5G网络", "GDP", "café"]
    assert found("zh", terms, "人工智能和人工让5g 网络与ＧＤＰ在café增长") == [
        ("人工智能", "人工智能"), ("人工", "人工"), ("5g 网络", "5G网络"), ("ＧＤＰ", "GDP"),
        ("café", "café"),
    ]  # fmt: skip


def test_only_words_that_may_begin_a_term_are_undecided():
    line = LineTerms(Terms(glossary("en", "carbon tax", "levy")), "en", "it")
    assert [match.term for match in line.advance("A levy", closed=False)] == ["levy"]
    assert (line.advance("A levy on carbon", closed=False), line.undecided) == ([], 10)
    assert (line.advance("A levy on carbon use", closed=False), line.undecided) == ([], 20)


def test_an_edit_counts_from_the_next_words_and_in_both_directions():
    terms = Terms()
    line, before = LineTerms(terms, "en", "it"), terms.phrases("en")
    assert line.advance("A levy", closed=False) == []
    terms.replace(glossary("en", "levy"))
    assert [match.start for match in line.advance("A levy, a levy", closed=True)] == [10]
    assert LineTerms(terms, "it", "en").advance("<levy>", closed=True)[0].target == "levy"
    assert (before, terms.phrases("en")) == ((), ("levy",))
    assert terms.phrases("en") is terms.phrases("en")


PIECES = st.sampled_from(
    ["tax", "Taxes", "a", "U.S.", "CO", "2", "碳", "税", "é", "'s", "-", ",", "."]
)
PHRASES = st.lists(PIECES | st.just(" "), min_size=1, max_size=4).map("".join)


@given(st.sampled_from(["en", "zh"]), st.lists(PHRASES, max_size=6), st.data())
def test_any_cut_gives_the_same_matches(language, terms, data):
    parts = data.draw(st.lists(st.sampled_from([*terms, " ", "a"]) | PHRASES, max_size=8))
    found(language, terms, "".join(parts))
