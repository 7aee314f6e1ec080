"""Splits text into words, and tells whether a spoken word is a form of a term's word."""

import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import regex
from Stemmer import Stemmer

# Scripts in which no space tells where a term ends. Korean joins its particles to the word.
_BY_CHARACTER = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}"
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
_SPELT_END = regex.compile(rf"(?r){_LETTER_OR_DIGIT}[{_LETTER_OR_DIGIT}\-.,'’]*", regex.V1)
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


class TermWord(NamedTuple):
    """Letters, a number, one Chinese character, or one sign."""

    text: str
    start: int
    end: int


def words_of(text: str, start: int = 0) -> list[TermWord]:
    return [TermWord(_regular(found[0]), *found.span()) for found in _WORD.finditer(text, start)]


def wordings(term: str) -> list[list[str]]:
    """The term's words; also without its commas, and two words as one: "healthcare"."""
    words = [_regular(word) for word in _WORD.findall(term)]
    while words and words[-1] in _PAUSES:
        words.pop()
    found = [words] if words else []
    if not _PAUSES.isdisjoint(words[1:]):
        found.append([word for word in words if word not in _PAUSES])
    if len(words) == 2 and IS_SPELT(joined := "".join(words)):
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
    """The text less a last word in letters, which amid Chinese may still go on."""
    found = _SPELT_END.match(text)
    return text[: found.start()] if found else text


def _regular(word: str) -> str:
    """The word in characters of the usual width, and "U.S." as "US"."""
    word = unicodedata.normalize("NFKC", word)
    return word.replace(".", "") if word[0].isalpha() else word


def lemmas(language: str) -> Mapping[str, str]:
    """The lemma of each word form. Proper nouns keep their capitals."""
    from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY

    return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language)


class Inflections:
    """Stems are quick enough to index a whole glossary, but join "animal" and "animation".

    So they only find the candidates, and a dictionary of inflections judges those.
    """

    def __init__(self, language: str) -> None:
        self._language = language
        self._stemmer = self._dictionary = None
        with suppress(KeyError):
            self._stemmer = Stemmer(language, 0)
        with suppress(ValueError):
            self._dictionary = lemmas(language)
        self._lemma = lru_cache(_REMEMBERED)(self._look_up)

    def key(self, word: str) -> str:
        """What a term's word is filed under."""
        return str(self._stemmer.stemWord(folded(word))) if self._stemmer else folded(word)

    def keys(self, spoken: str) -> set[str]:
        """Where to look for the words of which `spoken` may be a form."""
        return set(map(self.key, {spoken, self._lemma(spoken), spoken.removesuffix("s") or spoken}))

    def likeness(self, spoken: str, word: str, may_be_acronym: bool) -> int:
        if spoken == word:
            return SAME
        if may_be_acronym and word.isupper() and len(word) <= _LONGEST_ACRONYM:
            return self._likeness_to_acronym(spoken, word)
        if spoken.casefold() == word.casefold():
            return RECASED
        return INFLECTED if IS_SPELT(word) and self._is_form(spoken, word) else UNLIKE

    def _likeness_to_acronym(self, spoken: str, acronym: str) -> int:
        """ "Nato" and "gdpr" can only be the acronym. "Who" and "us" are words of their own."""
        if spoken == f"{acronym}s":
            return INFLECTED
        if folded(spoken) != folded(acronym):
            return UNLIKE
        is_name = spoken.istitle() and len(spoken) == _LONGEST_ACRONYM
        is_word = len(spoken) == 1 or (self._dictionary or {}).get(spoken.lower(), "").islower()
        return RECASED if is_name or not is_word else UNLIKE

    def _is_form(self, spoken: str, word: str) -> bool:
        said, written = folded(spoken), folded(word)
        if said == written and self._language == "en":  # where no accent tells two words apart
            return True
        if len(written) < _SHORTEST_INFLECTED:
            return False
        lemma, own_lemma = self._lemma(spoken).casefold(), self._lemma(word).casefold()
        if lemma == word.casefold():
            return True
        if self._language == "en" and written.endswith(("ing", "ed")):
            return said == f"{written}s"  # "hearing" is a term of its own, and "hear" is not it
        if lemma == own_lemma:
            return True
        if self._is_known(spoken) and self._is_known(word):
            return said == f"{written}s" and self.key(spoken) == self.key(word)
        return abs(len(said) - len(written)) <= _LONGEST_ENDING and (
            self.key(word) in {self.key(spoken), self.key(lemma)} or said == f"{written}s"
        )

    def _is_known(self, word: str) -> bool:
        known = self._dictionary or {}
        return word.lower() in known or word.capitalize() in known

    def _look_up(self, word: str) -> str:
        if self._dictionary is None or len(word) > _LONGEST_WORD or not IS_SPELT(word):
            return word
        from simplemma import lemmatize

        return lemmatize(word.lower() if word.isupper() else word, self._language, low_memory=True)
