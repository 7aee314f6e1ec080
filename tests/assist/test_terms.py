"""Glossary terms, found in a line as it grows."""

from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sst.assist.glossary import Glossary
from sst.assist.terms import LineTerms, Terms
from sst.languages import is_spaced
from sst.stable.vocabulary import split_units
from tests.assist.cueing import cues_of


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
        "emit": ["emits"],
        "greenhouse gas emissions": ["greenhouse gas emission"],
        "spokesman": ["spokesmen"],
        "labour market": ["labor markets"],
        "behavior": ["behaviours"],
        "programme": ["program", "programs"],
        "data center": ["data centres"],
        "defence": ["defense"],
        "decarbonisation": ["decarbonization"],
        "organization": ["organisations"],
        "modelling": ["modeling"],
        "paediatric": ["pediatric"],
        "catalog": ["catalogues"],
        "aluminium": ["aluminum"],
        "hearing": ["hearings"],
        "zorblax": ["Zorblaxes"],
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
        ("en", ["goods", "securities", "arms"], "Good morning. The best security is a better arm"),
        ("en", ["bill", "lead"], "Bill Carter led the meeting, and Mr. Bill met Bill later"),
        ("en", ["house", "Bank", "state"], "The White House, the Bank of England, United States"),
        ("en", ["for", "prize", "timber", "filing", "pet"], "four prise timbre filling poet"),
        ("de", ["Macht", "Schulden", "Koch"], "Herr Koch macht das ohne Schuld"),
        ("th", ["ก"], "กิน"),
        ("de", ["Rat", "Bar", "schön", "MIT"], "Der Bär kann schon mit Verrat raten"),
        ("zh", ["AI", "碳税"], "他说MAIL和碳，税"),
    ],
)
def test_other_words_are_not_taken_for_a_term(language, terms, text):
    assert found(language, terms, text) == []


@pytest.mark.parametrize(
    ("term", "language", "equivalent", "text", "said"),
    [
        ("emit", "de", "ausstoßen", "It emitted, is emitting and emits", "emitted emitting emits"),
        ("underwrite", "fr", "garantir", "They underwrote it", "underwrote"),
        ("tokenize", "es", "tokenizar", "We are tokenizing", "tokenizing"),
        ("to ratify", "de", "ratifizieren", "We will ratify what they ratified", "ratify ratified"),
        ("to ratify", "ja", "批准する", "We need to ratify it", "ratify"),
        ("ratify", "zh", "批准", "They ratified it", "ratified"),
        ("to organise", "de", "organisieren", "They organized it", "organized"),
        ("to lead", "de", "führen", "She led, and took the lead", "led"),
        ("lead", "fr", "plomb", "She led a study of lead", "lead"),
        ("to date", "de", "bisher", "No date is set to date", "to date"),
        ("bill", "de", "Gesetzentwurf", "The Bill passed. Bills I like", "Bill Bills"),
        ("Trump", "zh", "特朗普", "We met President Trump", "Trump"),
        ("Gates", "de", "Gates", "We met Bill Gates", "Gates"),
        ("Turkey", "de", "Türkei", "We left Turkey", "Turkey"),
        ("Bill", "de", "Gesetzentwurf", "Bill Carter wrote the bill", "bill"),
        ("parliament", "de", "Parlament", "It went to Parliament", "Parliament"),
        ("Merkel", "zh", "默克尔", "We met Angela Merkel", "Merkel"),
    ],
)
def test_the_entry_and_the_context_decide_which_forms_match(term, language, equivalent, text, said):
    entries = Glossary(({"en": (term,), language: (equivalent,)},))
    cues = cues_of(text, "en", language, entries)
    assert " ".join(cue.source for cue in cues if cue.kind == "term") == said


def test_a_name_that_holds_a_term_is_cued_whole():
    cues = cues_of("Bill Carter led the meeting.", "en", "it", glossary("en", "bill", "lead"))
    assert [(cue.kind, cue.source) for cue in cues] == [("name", "Bill Carter")]


@pytest.mark.parametrize(("language", "term"), [("th", "ภาษี"), ("my", "အခွန်"), ("km", "ពន្ធ")])
def test_scripts_with_vowel_signs_are_matched_by_characters(language, term):
    assert found(language, [term], term * 2) == [(term, term)] * 2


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
