"""Scores of the transcript: word or character error rate, and the lag of each word."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

import jiwer
import numpy as np
from whisper_normalizer.basic import BasicTextNormalizer
from whisper_normalizer.english import EnglishTextNormalizer

from sst.evaluation.log import Clock, Log, Unit, joined, unit_pattern
from sst.evaluation.metrics import Measures, library, mean, percentile, ratio
from sst.evaluation.metrics.coverage import covered_units
from sst.evaluation.reference import Reference, Segment
from sst.languages import is_spaced


@cache
def normaliser(language: str) -> Callable[[str], str]:
    normalise: Callable[[str], str] = (
        EnglishTextNormalizer() if language == "en" else BasicTextNormalizer(preserve_marks=True)
    )
    return normalise


def error_rate(log: Log, reference: Reference) -> Measures:
    language = reference.language
    texts = [segment.text for segment in reference.segments if segment.text]
    said = _tokens(" ".join(texts), language)
    if not said:
        return {}
    lines = groupby(covered_units(log, reference), key=lambda unit: unit.line)
    spoken = (joined((unit.text for unit in units), language) for _, units in lines)
    heard = _tokens(" ".join(spoken), language)
    errors = np.zeros(len(said))
    for chunk in align(said, heard):
        if chunk.type == "insert":
            errors[max(chunk.ref_start_idx - 1, 0)] += chunk.hyp_end_idx - chunk.hyp_start_idx
        elif chunk.type != "equal":
            errors[chunk.ref_start_idx : chunk.ref_end_idx] += 1
    # Only the interval needs these cuts, so a number that was merged across one does no harm.
    cuts = np.cumsum([len(_tokens(text, language)) for text in texts])[:-1]
    rows = [(part.sum(), len(part)) for part in np.split(errors, cuts) if len(part)]
    signature = (
        f"norm:{'english' if language == 'en' else 'basic'}|scope:recording|"
        f"{library('whisper-normalizer')}|{library('jiwer')}"
    )
    return {"wer" if is_spaced(language) else "cer": ratio(rows, signature, scale=100)}


def align(said: list[str], heard: list[str]) -> list[jiwer.AlignmentChunk]:
    return jiwer.process_words(" ".join(said), " ".join(heard)).alignments[0]


def _tokens(text: str, language: str) -> list[str]:
    return unit_pattern(language).findall(normaliser(language)(text))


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
    heard = [
        (key, unit) for unit in covered_units(log, reference) for key in _keys(unit.text, language)
    ]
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


class Lag(NamedTuple):
    segment: int
    at_s: float
    lag_s: float


def word_lags(pairs: Sequence[WordPair], clock: Clock) -> list[Lag]:
    return [
        Lag(pair.segment, pair.spoken_s, shown - pair.spoken_s)
        for pair in pairs
        if pair.is_correct
        and pair.spoken_s is not None
        and (shown := pair.unit.legible.on(clock)) is not None
    ]


def source_lag(pairs: Sequence[WordPair], clock: Clock) -> Measures:
    groups = defaultdict(list)
    for lag in word_lags(pairs, clock):
        groups[lag.segment].append(lag.lag_s)
    signature = f"words:correct|from:reference-word-end|clock:{clock}"
    return {
        "source_lag_s": ratio([(sum(lags), len(lags)) for lags in groups.values()], signature),
        "source_lag_median_s": percentile(groups.values(), 50, signature),
        "source_lag_p90_s": percentile(groups.values(), 90, signature),
    }


def estimated_lag(log: Log) -> Measures:
    """The lag by the recogniser's own word times, for references that have none."""
    rows = []
    for units in log.units_by_line().values():
        moments = [unit.legible for unit in units if unit.is_word]
        lags = [m.audio_s - m.spoken_s for m in moments if m.audio_s and m.spoken_s is not None]
        rows.append((sum(lags), len(lags)))
    return {"estimated_source_lag_s": ratio(rows, "words:all|from:event-end_s|clock:audio_s")}


def commit_size(log: Log) -> Measures:
    """Words or characters that appear at once, however many events carry them."""
    sizes = Counter(unit.legible.audio_s for unit in log.units() if unit.is_word)
    del sizes[None]
    return {"units_per_commit": mean(sizes.values(), "commit:same-audio_s|punctuation:no")}
