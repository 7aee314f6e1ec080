"""Pairing each recognised word with the one that was said, for lags and speaker labels."""

import re
from functools import lru_cache
from typing import NamedTuple

from sst.evaluation.log import Log, Unit, unit_pattern
from sst.evaluation.metrics.transcript import align, normaliser
from sst.evaluation.reference import Reference, Segment

_JOINERS = re.compile("[-–—/]+")


class WordPair(NamedTuple):
    segment: int
    spoken_s: float | None  # when the reference's word ended
    unit: Unit
    is_correct: bool


def pair_words(log: Log, reference: Reference) -> list[WordPair]:
    """Correct and substituted words. Each is normalised alone, so that it keeps its time."""
    language = reference.language
    said = [
        (key, index, end)
        for index, segment in enumerate(reference.segments)
        for word, end in _words(segment)
        for key in _keys(word, language)
    ]
    heard = [(key, unit) for unit in log.units() for key in _keys(unit.text, language)]
    if not said or not heard:
        return []
    pairs = []
    for chunk in align([word[0] for word in said], [word[0] for word in heard]):
        if chunk.type in ("equal", "substitute"):
            both = zip(
                said[chunk.ref_start_idx : chunk.ref_end_idx],
                heard[chunk.hyp_start_idx : chunk.hyp_end_idx],
                strict=True,
            )
            is_correct = chunk.type == "equal"
            pairs += [WordPair(index, end, unit, is_correct) for (_, index, end), (_, unit) in both]
    return pairs


def _words(segment: Segment) -> list[tuple[str, float | None]]:
    return [(word.text, word.end) for word in segment.words] or [(segment.text or "", None)]


@lru_cache(maxsize=65536)
def _keys(text: str, language: str) -> tuple[str, ...]:
    words = unit_pattern(language).findall(_JOINERS.sub(" ", text))
    keys = ("".join(normaliser(language)(word).split()) for word in words)
    return tuple(filter(None, keys))
