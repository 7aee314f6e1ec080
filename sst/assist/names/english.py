"""English capitalises names, but also sentences, days, months and nationalities."""

from sst.assist.growing import Growing, Token, words
from sst.assist.names.capitals import TITLES, CapitalisedNames, bare, begins_sentence
from sst.assist.names.lexicon import lemmas
from sst.assist.names.places import places
from sst.assist.numbers.cldr import locale_of, months

_FUNCTION_WORDS = words(
    "a an the this that these those some any all both each every no many most my your his her its "
    "our their i we you he she it they there here who what which when where why how and but or so "
    "if as because although though while since unless until whether then now also even only just "
    "yet still however perhaps maybe today yesterday tomorrow tonight in on at by for from to of "
    "with without about after before between during under over into across against among like "
    "is are was were am be do does did has have had can could shall should would might must not "
    "yes yeah okay ok oh um uh well hello hi dear please thanks gonna wanna gotta"
)
_LINKS = words("of the for")


class EnglishNames(CapitalisedNames):
    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._lemmas, locale = lemmas(language), locale_of(language)
        days = locale.days["format"]["wide"].values()
        self._unnamed = {*days, *months(language), *locale.languages.values(), "AM", "PM"}

    def may_begin(self, line: Growing, word: Token) -> bool:
        text = bare(word)
        if self._is_shouted(line, word):
            return False
        if self.is_evident(word):
            return True
        if text.lower() in _FUNCTION_WORDS or text.endswith(("n't", "n’t")):
            return False
        if not begins_sentence(line, word) or not self.is_common(word):
            return True
        # It may still open a longer name, as "World" does, unless it is a verb or an adverb.
        lower = text.lower()
        is_verb = any(
            self._lemmas.get(stem + "ing") == lower
            for stem in (lower, lower[:-1], lower + lower[-1])
        )
        is_inflected = self._lemmas.get(lower, lower) != lower
        return (
            text in self._lemmas
            or self._opens_place(line, word)
            or not (is_verb or is_inflected or lower.endswith("ly"))
        )

    def may_continue(self, name: list[Token], word: Token) -> bool:
        is_day = word.text in self._unnamed and word.text.endswith("day")
        return self.is_evident(word) or not (is_day or bare(word).lower() in _FUNCTION_WORDS)

    def links(self, name: list[Token]) -> frozenset[str]:
        """Bank of England is one name, and Merkel of Germany two."""
        is_person = name[0].key.rstrip(".") in TITLES
        has_links = self._is_institution(name[-1]) and not is_person
        return super().links(name) | (_LINKS if has_links else frozenset())

    def is_name(self, line: Growing, name: list[Token]) -> bool:
        word, text = name[0], bare(name[0])
        if len(name) > 1:
            return True
        if text in self._unnamed or text.lower().rstrip(".") in TITLES or self._is_people(text):
            return False
        is_ordinary = begins_sentence(line, word) and self.is_common(word)
        return super().is_name(line, name) and (self.is_evident(word) or not is_ordinary)

    def is_common(self, word: Token) -> bool:
        text = bare(word).split("-")[0]
        is_listed_as_name = text in self._lemmas and text.lower() + "s" not in self._lemmas
        return self._lemmas.get(text.lower(), "").islower() and not (
            is_listed_as_name and self._is_uninflected(text.lower())
        )

    def _is_shouted(self, line: Growing, word: Token) -> bool:
        """An ordinary word in text that is all capitals, unlike the WHO."""
        if not (word.text.isupper() and word.key in self._lemmas):
            return False
        before = line.before(word.start).text
        return (len(before) > 1 and before.isupper()) or (
            word.key in _FUNCTION_WORDS and line.token(word.end).text.isupper()
        )

    def _is_uninflected(self, lower: str) -> bool:
        return self._lemmas[lower] == lower and not any(
            lower + ending in self._lemmas for ending in ("er", "r", "ed", "ly")
        )

    def _is_institution(self, word: Token) -> bool:
        return self.is_common(word) and not self.is_evident(word) and word.text not in self._unnamed

    def _opens_place(self, line: Growing, word: Token) -> bool:
        """Or another name of ordinary words: "World Health", but not "Ask Obama"."""
        following = line.token(word.end)
        return word.text == "New" or (following.text.istitle() and self.is_common(following))

    def _is_people(self, text: str) -> bool:
        """European, Kenyans"""
        stem = text.removesuffix("s")
        regions = (
            stem[:-1],
            stem[:-2],
            stem[:-3],
            f"{stem[:-3]}a",
            f"{stem[:-1]}s",
            f"{stem[:-2]}um",
        )
        return stem.endswith("an") and any(region in places("en") for region in regions)
