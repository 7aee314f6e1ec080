"""German capitalises every noun, so a name has to show itself in some other way."""

import re

from sst.assist.growing import Growing, Token, words
from sst.assist.names.capitals import TITLES, CapitalisedNames, bare, begins_sentence, whole_word
from sst.assist.names.lexicon import lemmas
from sst.assist.names.places import places
from sst.assist.numbers.cldr import months

_ADDRESSES = words("herr herrn frau")
_POLITE = words("Sie Ihnen Ihr Ihre Ihren Ihrer Ihres Ihrem")
_ARTICLES = words("der die das den dem des ein eine einen einem einer eines im am zum zur vom")
_ADJECTIVE_ENDINGS = ("e", "en", "er", "es", "em")
_PLURAL_ENDINGS = ("e", "en", "n", "er", "nen", "es")
_UMLAUTS = {"a": "ä", "o": "ö", "u": "ü", "au": "äu"}
_LAST_VOWEL = re.compile(r"(?:au|[aou])(?=[^aou]*$)")
_NOUN_ENDINGS = ("ung", "heit", "keit", "schaft", "ion", "tät")
_SHORTEST_PART = 4  # of a compound
_PARTICLES = words("van de da di &")


class GermanNames(CapitalisedNames):
    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._german, self._english = lemmas("de"), lemmas("en")

    def may_begin(self, line: Growing, word: Token) -> bool:
        is_ordinary = begins_sentence(line, word) and word.key in self._german
        if word.text in _POLITE:
            return False
        if word.key.rstrip(".") in TITLES or self._is_addressed(line, word):
            return True
        if self.is_evident(word) or self._is_adjective(line, word):
            return True
        if is_ordinary and word.text not in self._german:
            return False
        return self._is_proper(bare(word)) or self._is_given_name(line, word)

    def may_continue(self, name: list[Token], word: Token) -> bool:
        last = name[-1]
        if word.text in _POLITE:
            return False
        if last.text.endswith(".") or self._has_adjective_form(last.text):
            return True
        if self._is_proper(word.text) or word.text.isupper():
            return last.text not in places("de")
        # A surname may be a noun, as Müller is. After "Merkels" or "die EU" comes a real one.
        is_genitive = self._german.get(last.text, last.text) != last.text or (
            last.text.endswith("s") and last.text not in self._german
        )
        is_inflected = self._german.get(word.text, word.text) != word.text
        return (
            len(name) == 1
            and not (is_genitive or is_inflected or self.is_evident(last))
            and not (self._has_townsfolk(last.text) or word.text.endswith(_NOUN_ENDINGS))
            and word.text in self._german
        )

    def links(self, name: list[Token]) -> frozenset[str]:
        return _PARTICLES

    def next_word(self, line: Growing, name: list[Token]) -> Token | None:
        """Ursula von der Leyen goes on, since no noun follows the article."""
        if (at := line.after(name[-1].end, {"von"})) is None:
            return super().next_word(line, name)
        word = whole_word(line, line.token(line.after(at, {"der"}) or at))
        is_unknown = word.text.istitle() and word.text not in self._german
        return word if is_unknown and self._is_proper(word.text) else None

    def is_name(self, line: Growing, name: list[Token]) -> bool:
        word = name[0]
        if len(name) > 1:
            return True
        is_proper = self.is_evident(word) or self._is_proper(bare(word))
        is_title = word.key.rstrip(".") in TITLES
        return (
            super().is_name(line, name)
            and not is_title
            and (is_proper or self._is_addressed(line, word))
        )

    def _is_addressed(self, line: Growing, word: Token) -> bool:
        """Frau Koch, but not "seine Frau Blumen"."""
        address = line.before(word.start)
        before = line.before(address.start).key
        return address.key in _ADDRESSES and not before.endswith(("eine", "einer", "die", "ihre"))

    def _is_given_name(self, line: Growing, word: Token) -> bool:
        """No article and no plural, and a name follows: Angela Merkel, New York."""
        if self._german.get(word.text) != word.text or self._has_plural(word.text):
            return False
        if line.before(word.start).key in _ARTICLES or word.text in months("de"):
            return False
        following = line.token(word.end).text
        if not following.istitle() or following in places("de"):
            return False
        is_uncounted = self._german.get(following) == following and not self._has_plural(following)
        return self._is_proper(following) or (is_uncounted and word.key in self._english)

    def _has_plural(self, lemma: str) -> bool:
        umlauted = _LAST_VOWEL.sub(lambda vowel: _UMLAUTS[vowel[0]], lemma)
        plurals = [stem + ending for stem in (lemma, umlauted) for ending in _PLURAL_ENDINGS]
        plurals += [umlauted, f"{lemma[:-1]}en"]  # Gärten, Firmen
        return any(plural != lemma and self._german.get(plural) == lemma for plural in plurals)

    def _has_townsfolk(self, lemma: str) -> bool:
        return f"{lemma}erin" in self._german and f"{lemma.lower()}en" not in self._german

    def _is_adjective(self, line: Growing, word: Token) -> bool:
        """Only a name gives an adjective a capital: das Rote Kreuz."""
        return not begins_sentence(line, word) and self._has_adjective_form(word.text)

    def _has_adjective_form(self, text: str) -> bool:
        lower = text.lower()
        stems = [lower.removesuffix(end) for end in _ADJECTIVE_ENDINGS if lower.endswith(end)]
        return any(f"{stem}em" in self._german and f"{stem}es" in self._german for stem in stems)

    def _is_proper(self, text: str) -> bool:
        if "-" in text:
            return all(map(self._is_proper, text.split("-")))
        if text in months("de") or len(text) < 3:
            return False
        lemma = self._german.get(text)
        if lemma is None:
            return text.lower() not in self._german and not self._is_compound(text)
        if lemma not in (text, text[:-1]) or (lemma != text and text[-1] != "s"):
            return False
        if lemma in places("de"):
            return True
        is_english_name = (
            lemma in self._english and not self._english.get(lemma.lower(), "").islower()
        )
        if self._has_plural(lemma):
            return (
                is_english_name
                and self._english.get(lemma.lower(), lemma) == lemma
                and lemma.lower() in self._english
            )
        return (
            is_english_name
            or self._has_townsfolk(lemma)
            or (
                lemma.lower() not in self._german
                and lemma.lower() not in self._english
                and len(lemma) <= 7
                and self._is_bare(lemma)
            )
        )

    def _is_bare(self, lemma: str) -> bool:
        """No verb, adjective or diminutive is made from it, as they are from Milch and Wasser."""
        lower = lemma.lower()
        stem = lower.removesuffix("e")
        return not any(
            stem + ending in self._german for ending in ("en", "n", "ig", "lich", "isch", "los")
        )

    def _is_compound(self, text: str) -> bool:
        return any(
            text[cut:].capitalize() in self._german
            for cut in range(_SHORTEST_PART - 1, len(text) - _SHORTEST_PART + 1)
        )
