"""Cutting a translation into the reference's segments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from omnisteval import Word, tokenize_words
from omnisteval.alignment import ALL_PUNCT, process_alignment

from sst.errors import InputError
from sst.evaluation.log import Log, Unit, joined, unit_pattern
from sst.evaluation.metrics import Numbers
from sst.evaluation.metrics.coverage import covered_units
from sst.evaluation.reference import Reference, Segment
from sst.languages import is_spaced

_ROWS = 500
_REACH = 2000  # units; a quarter of an hour of speech
_MAX_CELLS = 3_600_000_000  # the table of moves then takes 900 MB


@dataclass(frozen=True)
class Cut:
    """One reference segment, and the part of the translation that belongs to it."""

    segment: Segment
    language: str
    units: list[Unit]
    source_units: int = 0  # for text, the length of the line as it was fed

    @property
    def hypothesis(self) -> str:
        return joined([unit.text for unit in self.units], self.language)

    @property
    def reference(self) -> str:
        return _reference_text(self.segment, self.language)


def resegment(log: Log, reference: Reference, language: str) -> list[Cut]:
    """Cuts a translation of speech by aligning its words with the reference's."""
    units = covered_units(log, reference, language)
    segments = [s for s in reference.segments if _reference_text(s, language)]
    expected = [
        Word(text, seq_id=index)
        for index, segment in enumerate(segments)
        for text in unit_pattern(language).findall(_reference_text(segment, language).lower())
    ]
    bands = _bands([segments[word.seq_id] for word in expected], units)
    if _ROWS * sum(map(len, bands)) > _MAX_CELLS:
        raise InputError(
            f"{log.name} is too long to align, since its times do not follow those of "
            f"{reference.name}: score it in parts"
        )
    # No Moses tokeniser: the published RealSI figures use none, and it would need Perl.
    expected, given = tokenize_words([expected, [Word(unit.text) for unit in units]], None)
    char_level = not is_spaced(language)
    process_alignment(*align_sequences(expected, given, char_level, bands), char_level)
    cuts = [Cut(segment, language, []) for segment in segments]
    for unit, word in zip(units, given, strict=True):
        # OmniSTEval gives no segment to unmatched punctuation at the very start, and loses it.
        cuts[word.seq_id or 0].units.append(unit)
    return cuts


def by_line(log: Log, reference: Reference, language: str) -> list[Cut]:
    """Cuts a translation of text, where line n of the log is segment n."""
    fed, translated = log.units_by_line(), log.units_by_line(language)
    segments = dict(enumerate(reference.segments, start=1))
    filled = [s for s in reference.segments if s.text or _reference_text(s, language)]
    if len(filled) == len(fed):  # then it does not matter where either file had blank lines
        segments = dict(zip(fed, filled, strict=True))
    elif (last := max(log.lines, default=0)) > len(segments):
        raise InputError(
            f"{log.name} goes on to line {last}, but {reference.name} has only {len(segments)}"
        )
    cuts = []
    for number, segment in segments.items():
        if segment.text is None and number in fed:
            segment = replace(segment, text=log.lines[number].tracks[None].text)
        read = max((unit.complete.read or 0 for unit in fed.get(number, [])), default=0)
        length = read or len(unit_pattern(reference.language).findall(segment.text or ""))
        cut = Cut(segment, language, translated.get(number, []), length)
        if length or cut.reference:
            cuts.append(cut)
    return cuts


def _reference_text(segment: Segment, language: str) -> str:
    text = segment.translations.get(language, "")
    return " ".join(text.strip().splitlines()) if is_spaced(language) else "".join(text.split())


def _bands(spoken_in: Sequence[Segment], units: Sequence[Unit]) -> list[range]:
    """For each `_ROWS` reference units, the translated units that they may be aligned with.

    A band reaches `_REACH` beyond both the units shown at that time and those at the same share
    of the text. So the cost is linear, and it is enough that either of the two is a fair guide.
    """
    shown = [unit.complete.audio_s for unit in units]
    clock = None if None in shown else np.maximum.accumulate(np.array(shown, float))
    starts, stops = [], []
    for first in range(0, len(spoken_in), _ROWS):
        rows = spoken_in[first : first + _ROWS]
        places = [row * len(units) // len(spoken_in) for row in (first, first + len(rows))]
        if clock is not None:
            places += np.searchsorted(clock, [rows[0].start, rows[-1].end]).tolist()
        starts.append(max(min(places) - _REACH, 0))
        stops.append(min(max(places) + _REACH, len(units)))
    return list(map(range, list(accumulate(starts[::-1], min))[::-1], accumulate(stops, max)))


def align_sequences(
    reference: Sequence[Word],
    hypothesis: Sequence[Word],
    char_level: bool,
    bands: Sequence[range] | None = None,
) -> tuple[list[Word | None], list[Word | None]]:
    """OmniSTEval's SoftSegmenter alignment, with None opposite each unit that has no partner.

    Its own loop visits every pair of units in Python, a hundred million of them in an hour's talk.
    This does the same arithmetic a row at a time in NumPy, and the tests require identical output.
    With `bands`, it looks only at those parts of the table.
    """
    bands = bands or [range(len(hypothesis))] * -(-len(reference) // _ROWS)
    matches, deletions = [], []
    best = np.zeros(len(hypothesis) + 1)
    for number, band in enumerate(bands):
        texts = [hypothesis[index].text for index in band]
        similarity_to = _similarities(texts, char_level)
        row = np.maximum.accumulate(best[band.start : band.stop + 1])
        for word in reference[number * _ROWS : (number + 1) * _ROWS]:
            match, delete = row[:-1] + similarity_to(word.text), row[1:]
            row = np.concatenate((row[:1], np.maximum.accumulate(np.maximum(match, delete))))
            matches.append(np.packbits(match == row[1:], bitorder="little").tobytes())
            deletions.append(np.packbits(delete == row[1:], bitorder="little").tobytes())
        best[band.start : band.stop + 1] = row

    left: list[Word | None] = []
    right: list[Word | None] = []
    i, j = len(reference) - 1, len(hypothesis) - 1
    while i >= 0 or j >= 0:
        if i >= 0 and j in (band := bands[i // _ROWS]):
            is_match = _bit(matches[i], j - band.start)
            is_deletion = not is_match and _bit(deletions[i], j - band.start)
        else:
            is_match, is_deletion = False, i >= 0 and j < band.start
        takes_left, takes_right = is_match or is_deletion, not is_deletion
        left.append(reference[i] if takes_left else None)
        right.append(hypothesis[j] if takes_right else None)
        i, j = i - takes_left, j - takes_right
    return left[::-1], right[::-1]


def _bit(bits: bytes, index: int) -> bool:
    return bool(bits[index >> 3] >> (index & 7) & 1)


def _similarities(texts: list[str], char_level: bool) -> Callable[[str], Numbers]:
    """A function that gives one unit's similarity to each of `texts`."""
    kinds = {text: index for index, text in enumerate(dict.fromkeys(texts))}
    kind_at = np.array([kinds[text] for text in texts], np.intp)
    is_punctuation = np.array([text in ALL_PUNCT for text in kinds], bool)

    def features(text: str) -> set[str]:
        return {text} if char_level else set(text)

    sizes = np.array([len(features(text)) for text in kinds])
    holders: dict[str, list[int]] = {}
    for text, index in kinds.items():
        for feature in features(text):
            holders.setdefault(feature, []).append(index)
    holding = {feature: np.array(indices) for feature, indices in holders.items()}

    def similarity_to(text: str) -> Numbers:
        shared = np.zeros(len(kinds))
        for feature in features(text) & holding.keys():
            shared[holding[feature]] += 1
        jaccard: Numbers = shared / (sizes + len(features(text)) - shared)
        jaccard[is_punctuation != (text in ALL_PUNCT)] = -np.inf
        return jaccard[kind_at]

    return similarity_to
