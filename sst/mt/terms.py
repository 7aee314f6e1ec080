"""Glossary terms in the translation of one line.

Source words that may still become a term are held back. Once a term is found, the model gets its
translation, in the prompt or in place of the term, and `TermGuide` steers it to write that.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from sst.assist.glossary import plain
from sst.assist.terms import LineTerms, Match, Terms
from sst.mt.protocol import Exchange, Translator
from sst.runtime.calls import Calls
from sst.stable.decoder import AnyDecoder
from sst.stable.steering import Guide, Place
from sst.stable.vocabulary import Vocabulary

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
        """The terms found, with their translations, for a prompt."""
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
        """The term, or a placeholder if the model cannot spell it or copy its script."""
        words = {word: self._respelt(word) for word in term.split()}
        if all(words.values()) and not (is_copied and _BEYOND_LATIN.search(term)):
            self._true_spellings |= {new.lower(): old for old, new in words.items() if new != old}
            return " ".join(words[word] for word in term.split())
        stand_in = _STAND_IN.format(len(self._spelt) + 1)
        self._true_spellings[stand_in.lower()] = term
        return stand_in

    def _respelt(self, word: str) -> str:
        """The word as the model can spell it: whole, or without accents, or else empty."""
        if self._vocabulary.spell(word.encode()):
            return word
        bare = "".join(
            c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c)
        )
        return (
            bare if len(bare) >= _SHORTEST_RESPELT and self._vocabulary.spell(bare.encode()) else ""
        )


# A term is written where its next token has this share of the best one's probability. The more
# bytes of it stand there already, the less it takes.
_ENOUGH = (0.1, 0.05, 0.01, 0.003, 0.001, 0.0001, 0.0)
_SHORTEST_IN_A_COMPOUND = 6  # letters; "Rat" is in "beraten" by chance


class TermGuide(Guide):
    """Steers a line's translation so that it holds every term that the source calls for."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._wanted: Counter[str] = Counter()
        # For each term that a draft lacks: its greatest chance, where, and what was left to write.
        self._nearest: dict[str, tuple[float, int, bytes]] = {}
        self._insisted: dict[int, bytes] = {}

    def want(self, term: str) -> None:
        """Require one more occurrence of a term, which the vocabulary must be able to spell."""
        self._wanted[term] += 1

    def begin_draft(self) -> None:
        self._nearest = {}

    def steer(self, decoder: AnyDecoder, place: Place) -> Calls[list[int]]:
        yield from ()  # the model's own prediction is enough
        vocabulary, here, probs = self._vocabulary, len(place.tokens), place.prediction.probs
        if here in self._insisted:
            return vocabulary.spell(self._insisted[here])
        own = vocabulary.spelling([place.best])
        ways = [(t, *way) for t in self._owed(place.tokens) for way in self._ways(t, place)]
        if not ways:
            return []
        furthest, steered = max(begun for _, begun, _ in ways), []
        for term, begun, rest in ways:
            is_on_its_way = begun == furthest and (rest.startswith(own) or own.startswith(rest))
            if is_on_its_way and own.strip() and probs[place.best] >= probs[vocabulary.ends].sum():
                return []
            tokens = [t for t in vocabulary.beginning(rest) if vocabulary.spelling([t]).strip()]
            chance = float(probs[tokens].sum())
            if chance >= _ENOUGH[min(begun, len(_ENOUGH) - 1)] * probs[place.best]:
                steered.append((begun, chance, rest))
            is_open = here > max(self._insisted, default=-1)
            if is_open and chance > self._nearest.get(term, (-1.0,))[0]:
                self._nearest[term] = chance, here, rest
        return vocabulary.spell(max(steered)[2]) if steered else []

    def objects_to(self, tokens: Sequence[int]) -> bool:
        """Whether a term is missing. The next draft forces it where it was likeliest."""
        places = [self._nearest[term][1:] for term in self._owed(tokens) if term in self._nearest]
        self.begin_draft()
        self._insisted.update(sorted(places)[:1])
        return bool(places)

    def _owed(self, tokens: Sequence[int]) -> list[str]:
        text, owed = self._vocabulary.text(tokens).lower(), []
        for term in sorted(self._wanted, key=len, reverse=True):  # "Bank" is not in "Weltbank"
            is_short = self._vocabulary.is_spaced and len(term) < _SHORTEST_IN_A_COMPOUND
            pattern = (r"(?<!\w)" if is_short else "") + re.escape(term.lower())
            text, count = re.subn(pattern, "\n", text, count=self._wanted[term])
            if count < self._wanted[term]:
                owed.append(term)
        return owed

    def _ways(self, term: str, place: Place) -> Iterator[tuple[int, bytes]]:
        """Each way to write the term here: how many bytes are written already, and the rest."""
        written = self._vocabulary.spelling(place.tokens)
        is_spaced = self._vocabulary.is_spaced
        for form in dict.fromkeys(
            [term] if written.strip() else [term[0].upper() + term[1:], term]
        ):
            spelt = form.encode()
            begun = next(
                (
                    n
                    for n in range(len(spelt) - 1, 0, -1)
                    if written[-n:].lower() == spelt[:n].lower()
                    and not (is_spaced and _ends_in_word(written[:-n]))
                    and (place.may_lengthen or not is_spaced or spelt[n] == ord(" "))
                ),
                0,
            )
            if begun:
                yield begun, spelt[begun:]
                continue
            if (is_spaced or not written) and not written.endswith(b" "):
                yield 0, b" " + spelt
            if not is_spaced or (place.may_lengthen and not _ends_in_word(written)):
                yield 0, spelt


def _ends_in_word(text: bytes) -> bool:
    return text[-4:].decode(errors="ignore")[-1:].isalnum()
