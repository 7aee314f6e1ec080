"""Splits text into words, and tells whether a spoken word is a form of a term's word."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

import regex
from Stemmer import Stemmer

from sst.assist.tokens import segment, words

# Scripts in which no space tells where a term ends. Korean joins its particles to the word.
_WITH_MARKS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # a vowel sign may still follow a letter
_BY_CHARACTER = rf"\p{{Han}}\p{{Hiragana}}\p{{Katakana}}ーｰ\p{{Hangul}}{_WITH_MARKS}"
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{_BY_CHARACTER}]]"
_LETTER_OR_DIGIT = rf"[{_LETTER}\p{{N}}]"
_POSSESSIVE = rf"(?<=[\w.])['’][sS](?!{_LETTER})"
# Whatever this skips counts as a space: hyphens, apostrophes, quotation marks and the like.
_WORD = regex.compile(
    rf"{_POSSESSIVE}(*SKIP)(*FAIL)"
    rf"|{_LETTER}(?:\.{_LETTER})+(?!{_LETTER})\.?"
    rf"|{_LETTER}+(?:(?<=n)['’]t\b)?"
    r"|\p{N}+(?:[.,]\p{N}+)*"
    r"|[^\s\p{Cf}\p{Quotation_Mark}\-‐‑–－·・《》®™]\p{M}*",
    regex.V1,
)
_AMID_A_WORD = regex.compile(rf"(?<={_LETTER_OR_DIGIT}){_LETTER_OR_DIGIT}", regex.V1)
_SPELT_END = regex.compile(
    rf"(?r){_LETTER_OR_DIGIT}[{_LETTER_OR_DIGIT}\-.,'’]*|[[{_WITH_MARKS}]--\p{{M}}]\p{{M}}*",
    regex.V1,
)
_ACCENT = regex.compile("[\u0300-\u036f]")
_PAUSES = frozenset(",.;:!?、。()")
POSSESSIVE = regex.compile(_POSSESSIVE, regex.V1)
IS_SPELT = regex.compile(rf"{_LETTER}+", regex.V1).fullmatch
_LONGEST_WORD = 64  # letters; the lemmatiser's rules are slow on more
_LONGEST_ENDING = 4
_LONGEST_ACRONYM = 4
_SHORTEST_INFLECTED = 3
_REMEMBERED = 4096  # spoken words
UNLIKE, INFLECTED, RECASED, SAME = range(4)

_DICTIONARIES = {"no": "nb"}  # where simplemma has another code
IRREGULAR_PLURALS = words("people children men women feet teeth geese mice staff")
_SPELLINGS = [
    (re.compile(british), replacement)
    for british, replacement in {
        r"([aeiou][a-z]*[^aeiou]|avi)our": r"\1or",  # labour, but not four
        r"(?<=...)([iy])s(?=e[sdr]?s?$|ing|ation|able)": r"\1z",
        r"(?<=..)(?<!tim)([tb])r(?:e(s?)$|(ed|ing)$)": r"\1er\2\3",
        r"(defen|offen|licen|preten)c": r"\1s",
        r"(?<=..)logue": "log",
        r"gramme(?=s?$)": "gram",
        r"([aeiou][a-z]*)ell(?=ed|ing|er|or)": r"\1el",
        r"(?<=p)ae(?=d)|ae(?=m|sth|olog|colog)|oe(?=str|soph|dem|tus|tal|a$)": "e",
        r"^(enrol|fulfil|instal)(?=s?$|ment)": r"\1l",
        "aluminium": "aluminum",
        "ageing": "aging",
        "dgement": "dgment",
        "^grey": "gray",
        "jewell?ery": "jewelry",
        "manoeuvre": "maneuver",
        "^mould": "mold",
        "^plough": "plow",
        "^practis": "practic",
        "^sceptic": "skeptic",
        "^sulph": "sulf",
    }.items()
]
_INFINITIVES = {
    "de": r"\b[a-zäöüß]*(?:en|ln|rn|tun|sein)\b(?! [A-ZÄÖÜ])",
    "en": r"^to \w",
    "es": r"^\w*[aeií]r(?:se)?\b",
    "fr": r"^(?:se |s['’])?\w+(?:er|ir|re)\b",
    "it": r"^\w+(?:[aeir]re|rsi)\b",
    "nl": r"en\b",
    "pt": r"^\w+[aeioô]r\b",
    "ru": r"^\w+(?:ть|ться|ти|чь)\b",
}


class TermWord(NamedTuple):
    """Letters, a number, one Chinese character, or one sign."""

    text: str
    start: int
    end: int


class TermKind(NamedTuple):
    """What decides, beside its spelling, which forms the words of a term may take."""

    is_one_word: bool
    is_verb: bool
    has_acronyms: bool  # its capitals are meant, and it is not just typed in upper case


def words_of(text: str, start: int = 0) -> list[TermWord]:
    return [TermWord(_regular(found[0]), *found.span()) for found in _WORD.finditer(text, start)]


def wordings(term: str) -> list[list[str]]:
    """The term's words; also without its commas, and two words as one: "healthcare"."""
    parts = [_regular(word) for word in _WORD.findall(term)]
    while parts and parts[-1] in _PAUSES:
        parts.pop()
    found = [parts] if parts else []
    if not _PAUSES.isdisjoint(parts[1:]):
        found.append([word for word in parts if word not in _PAUSES])
    if len(parts) == 2 and IS_SPELT(joined := "".join(parts)):
        found.append([joined])
    return found


def folded(word: str) -> str:
    """The word without case or accents."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize(
        "NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold()))
    )


def is_amid_a_word(text: str, place: int) -> bool:
    return _AMID_A_WORD.match(text, place) is not None


def without_spelt_end(text: str) -> str:
    """The text less a last word in letters, or a last Thai letter, which may still go on."""
    found = _SPELT_END.match(text)
    return text[: found.start()] if found else text


def _regular(word: str) -> str:
    """The word in characters of the usual width, and "U.S." as "US"."""
    word = unicodedata.normalize("NFKC", word)
    return word.replace(".", "") if word[0].isalpha() else word


@cache
def lemmas(language: str) -> Mapping[str, str]:
    """The lemma of each word form, if the language has a dictionary. Names keep their capitals."""
    from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY

    try:
        return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(_DICTIONARIES.get(language, language))
    except ValueError:
        return {}


def american(word: str) -> str:
    """A lower-case English word in its American spelling."""
    respelt = word
    for british, replacement in _SPELLINGS:
        respelt = british.sub(replacement, respelt)
    is_spelling = respelt == word or respelt in lemmas("en") or word not in lemmas("en")
    return respelt if is_spelling else word  # "advise" has no other


def is_infinitive(term: str, language: str) -> bool | None:
    """Whether a term has the form of an infinitive, or None if its language does not show it."""
    if language == "zh":
        return segment(term, 0, len(term))[-1].tag == "v"
    return bool(re.search(_INFINITIVES[language], term)) if language in _INFINITIVES else None


class Inflections:
    """Stems are quick enough to index a whole glossary, but join "animal" and "animation".

    So they only find the candidates, and a dictionary of inflections judges those.
    """

    def __init__(self, language: str) -> None:
        self._language, self._dictionary, self._stemmer = language, lemmas(language), None
        with suppress(KeyError):
            self._stemmer = Stemmer(language, 0)
        self._lemma = lru_cache(_REMEMBERED)(self._look_up)
        self._standard = lru_cache(_REMEMBERED)(self._respell)

    def key(self, word: str) -> str:
        """What a term's word is filed under."""
        word = self._standard(folded(word))
        return str(self._stemmer.stemWord(word)) if self._stemmer else word

    def keys(self, spoken: str) -> set[str]:
        """Where to look for the words of which `spoken` may be a form."""
        return set(map(self.key, {spoken, self._lemma(spoken), spoken.removesuffix("s") or spoken}))

    def is_ordinary(self, word: str) -> bool:
        """Whether the dictionary has it in lower case, and not only as a name or German noun."""
        return self._dictionary.get(word.lower(), "").islower()

    def likeness(self, spoken: str, word: str, kind: TermKind) -> int:
        """How like a term's `word` the spoken one is, from `UNLIKE` to `SAME`."""
        if spoken == word:
            return SAME
        if kind.has_acronyms and word.isupper() and len(word) <= _LONGEST_ACRONYM:
            return self._likeness_to_acronym(spoken, word)
        is_noun = self._language == "de" and kind.is_one_word and word.istitle()
        if is_noun and word in self._dictionary and spoken.islower() and self.is_ordinary(spoken):
            return UNLIKE  # "die Macht" and "er macht"
        if spoken.casefold() == word.casefold():
            return RECASED
        return INFLECTED if IS_SPELT(word) and self._is_form(spoken, word, kind) else UNLIKE

    def _likeness_to_acronym(self, spoken: str, acronym: str) -> int:
        """ "Nato" and "gdpr" can only be the acronym. "Who" and "us" are words of their own."""
        if spoken == f"{acronym}s":
            return INFLECTED
        if folded(spoken) != folded(acronym):
            return UNLIKE
        is_name = spoken.istitle() and len(spoken) == _LONGEST_ACRONYM
        is_word = len(spoken) == 1 or self.is_ordinary(spoken)
        return RECASED if is_name or not is_word else UNLIKE

    def _is_form(self, spoken: str, word: str, kind: TermKind) -> bool:
        said, written = self._standard(folded(spoken)), self._standard(folded(word))
        if self._language == "en":
            if said == written:  # no accent tells two English words apart
                return True
            if not kind.is_verb and self._is_verb_form(said, written):
                return False  # the metal "lead" is not in "she led"
        if len(written) < _SHORTEST_INFLECTED:
            return False
        lemma, own_lemma = (self._standard(self._lemma(each).casefold()) for each in (spoken, word))
        if lemma == self._standard(word.casefold()):
            return True
        if self._language == "en" and written.endswith(("ing", "ed")):
            return said == f"{written}s"  # "hearing" is a term of its own, and "hear" is not it
        if lemma == own_lemma:
            # A lone plural often has a meaning of its own: goods, securities, Schulden.
            is_shorter = len(said) < len(written) and written != f"{said}r"  # Abgeordneter
            return not (kind.is_one_word and (is_shorter or self._language == "en"))
        if self._is_known(spoken) and self._is_known(word):
            return said == f"{written}s" and self.key(spoken) == self.key(word)
        return abs(len(said) - len(written)) <= _LONGEST_ENDING and (
            self.key(word) in {self.key(spoken), self.key(lemma)} or said == f"{written}s"
        )

    def _is_verb_form(self, said: str, written: str) -> bool:
        """Whether `said` would be a tense or participle of an English word, and not its plural."""
        if said.endswith(("s", "men")) or said in IRREGULAR_PLURALS or written.startswith(said):
            return False
        stems = (written, written[:-1], written + written[-1])
        is_verb = any(f"{stem}ing" in self._dictionary for stem in stems)
        return is_verb or said.endswith(("ed", "ing"))

    def _is_known(self, word: str) -> bool:
        return word.lower() in self._dictionary or word.capitalize() in self._dictionary

    def _respell(self, word: str) -> str:
        return american(word) if self._language == "en" and len(word) <= _LONGEST_WORD else word

    def _look_up(self, word: str) -> str:
        if not self._dictionary or len(word) > _LONGEST_WORD or not IS_SPELT(word):
            return word
        from simplemma import lemmatize

        language = _DICTIONARIES.get(self._language, self._language)
        return lemmatize(word.lower() if word.isupper() else word, language, low_memory=True)
