"""Whether a spoken word is a form of a term's word.

Stems are quick enough to index a whole glossary, but join "animal" and "animation". So they only
find the candidates, and a dictionary of inflections judges those.
"""

from contextlib import suppress
from functools import lru_cache

from simplemma import lemmatize
from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY
from Stemmer import Stemmer

from sst.assist.terms_words import IS_SPELT, folded

_LONGEST_WORD = 64  # letters; the lemmatiser's rules are slow on more
_LONGEST_ENDING = 4
_LONGEST_ACRONYM = 4
_SHORTEST_INFLECTED = 3
_REMEMBERED = 4096  # spoken words
UNLIKE, INFLECTED, RECASED, SAME = range(4)


class Forms:
    def __init__(self, language: str) -> None:
        self._language = language
        self._stemmer = self._dictionary = None
        with suppress(KeyError):
            self._stemmer = Stemmer(language, 0)
        with suppress(ValueError):
            self._dictionary = LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language)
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
        return lemmatize(word.lower() if word.isupper() else word, self._language, low_memory=True)
