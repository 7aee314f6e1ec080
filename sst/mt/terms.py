"""A glossary's part in the translation of one line.

The model reads no word that may still become a term, so it cannot translate that on its own. It
then meets the term's equivalent, in its prompt or in the term's place, and is guided to write it.
"""

import re
import unicodedata

from sst.assist.glossary import plain
from sst.assist.terms import LineTerms, Match, Terms
from sst.mt.protocol import Exchange, Translator
from sst.mt.term_guide import TermGuide

_STAND_IN = "QX{}"  # models copy what looks like the name of a product
_SHORTEST_RESPELT = 4  # letters; a shorter word without its accents may be another word
_BEYOND_LATIN = re.compile(r"[^\W\x00-\u024f\u1e00-\u1eff\u2070-\u209f]")


class Terminology:
    def __init__(self, terms: Terms, engine: Translator) -> None:
        self._line = LineTerms(terms, engine.source, engine.target)
        self._vocabulary = engine.vocabulary
        self._found: list[Match] = []
        self._spelt: list[tuple[Match, str]] = []
        self._true_spellings: dict[str, str] = {}
        self.guide = TermGuide(engine.vocabulary)

    @property
    def has_terms(self) -> bool:
        return bool(self._found)

    def settled(self, source: str, closed: bool) -> str:
        """The line so far, up to any words that may be the beginning of a term."""
        self._found += self._line.advance(source, closed)
        undecided = self._line.undecided
        return source if undecided >= len(source) else source[:undecided].rstrip()

    def pairs(self) -> list[Exchange]:
        """For a model that can be told of them."""
        spelt = self._wanted(is_copied=False)
        return list(dict.fromkeys(Exchange(match.term, target) for match, target in spelt))

    def mixed_into(self, source: str) -> str:
        """The source with each term in the target language, for a model to copy."""
        for match, target in reversed(self._wanted(is_copied=True)):
            before, after = source[: match.start], source[match.end :]
            source = " " * before[-1:].isalnum() + target + " " * after[:1].isalnum()
            source = before + source + after
        return source

    def shown(self, text: str) -> str:
        """Whole words that the model wrote, with the terms as the glossary spells them."""
        if not (true := self._true_spellings):
            return text
        written = "|".join(map(re.escape, sorted(true, key=len, reverse=True)))
        space = "" if self._vocabulary.is_spaced else " ?"
        return re.sub(f"(?i){space}({written})", lambda x: true.get(x[1].lower(), x[0]), text)

    def _wanted(self, is_copied: bool) -> list[tuple[Match, str]]:
        for match in self._found[len(self._spelt) :]:
            self._spelt.append((match, self._writable(plain(match.target), is_copied)))
            self.guide.want(self._spelt[-1][1])
        self.guide.begin_draft()
        return self._spelt

    def _writable(self, term: str, is_copied: bool) -> str:
        """What the model writes for the term, if it lacks a character or cannot copy a script."""
        words = {word: self._respelt(word) for word in term.split()}
        if all(words.values()) and not (is_copied and _BEYOND_LATIN.search(term)):
            self._true_spellings |= {new.lower(): old for old, new in words.items() if new != old}
            return " ".join(words[word] for word in term.split())
        stand_in = _STAND_IN.format(len(self._spelt) + 1)
        self._true_spellings[stand_in.lower()] = term
        return stand_in

    def _respelt(self, word: str) -> str:
        """Without its accents if need be, and empty if that does not help."""
        if self._vocabulary.spell(word.encode()):
            return word
        bare = "".join(
            c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c)
        )
        return (
            bare if len(bare) >= _SHORTEST_RESPELT and self._vocabulary.spell(bare.encode()) else ""
        )
