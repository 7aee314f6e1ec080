"""Sees to it that a translation holds each term that its source calls for."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sst.runtime.calls import Calls
from sst.stable.decoder import AnyDecoder
from sst.stable.guide import Guide, Place
from sst.stable.units import Vocabulary

# A term is written where its next token has this share of the best one's probability. The more
# bytes of it stand there already, the less it takes.
_ENOUGH = (0.1, 0.05, 0.01, 0.003, 0.001, 0.0001, 0.0)
_SHORTEST_IN_A_COMPOUND = 6  # letters; "Rat" is in "beraten" by chance


class TermGuide(Guide):
    """For one line."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._wanted: Counter[str] = Counter()
        # For each term that a draft lacks: its greatest chance, where, and what was left to write.
        self._nearest: dict[str, tuple[float, int, bytes]] = {}
        self._insisted: dict[int, bytes] = {}

    def want(self, term: str) -> None:
        """One more time. The vocabulary must be able to spell it."""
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
        """The next draft has the first missing term where the model came nearest to writing it."""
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
        """How many bytes of the term the text ends in, and the rest. It may open a sentence."""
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
