"""Cutting a translation into the reference's segments."""

from dataclasses import dataclass, replace

from omnisteval import Word, tokenize_words
from omnisteval.alignment import process_alignment

from sst.errors import InputError
from sst.evaluation.log import Log, Unit, joined, unit_pattern
from sst.evaluation.metrics.soft_alignment import MAX_UNITS, align_sequences
from sst.evaluation.reference import Reference, Segment
from sst.languages import is_spaced


@dataclass(frozen=True)
class Cut:
    """One reference segment, and the part of the translation that answers it."""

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
    """For speech, whose lines end wherever the system chose."""
    units = log.units(language)
    segments = [s for s in reference.segments if _reference_text(s, language)]
    expected = [
        Word(text, seq_id=index)
        for index, segment in enumerate(segments)
        for text in unit_pattern(language).findall(_reference_text(segment, language).lower())
    ]
    if max(len(units), len(expected)) > MAX_UNITS:
        raise InputError(
            f"{log.name} or its reference is over the limit of {MAX_UNITS:,} translated words or "
            "characters in one recording: score it in parts"
        )
    # No Moses tokeniser: the published RealSI figures use none, and it would need Perl.
    expected, given = tokenize_words([expected, [Word(unit.text) for unit in units]], None)
    char_level = not is_spaced(language)
    process_alignment(*align_sequences(expected, given, char_level), char_level)
    cuts = [Cut(segment, language, []) for segment in segments]
    for unit, word in zip(units, given, strict=True):
        # OmniSTEval gives no segment to unmatched punctuation at the very start, and loses it.
        cuts[word.seq_id or 0].units.append(unit)
    return cuts


def by_line(log: Log, reference: Reference, language: str) -> list[Cut]:
    """For text, where line n of the log is segment n."""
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
