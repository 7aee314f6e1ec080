"""What was really said in one recording, whatever format it was read from."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple


def composed(text: str) -> str:
    """NFC. An accent may be stored apart from its letter, which must not change a score."""
    return unicodedata.normalize("NFC", text)


class TimedSpan(NamedTuple):
    text: str
    start: float
    end: float


@dataclass(frozen=True, kw_only=True)
class Segment:
    """About a sentence. Times are seconds; parallel text has none, and leaves them at 0."""

    start: float = 0.0
    end: float = 0.0
    speaker: str | None = None
    text: str | None = None
    translations: Mapping[str, str] = field(default_factory=dict)
    words: tuple[TimedSpan, ...] = ()
    clauses: tuple[TimedSpan, ...] = ()  # coarser times, for references that have none per word
    terms: tuple[str, ...] = ()  # what the translation has to contain

    def __post_init__(self) -> None:
        texts = {
            "text": self.text and composed(self.text),
            "translations": {code: composed(text) for code, text in self.translations.items()},
            "words": tuple(word._replace(text=composed(word.text)) for word in self.words),
        }
        for name, value in texts.items():
            object.__setattr__(self, name, value)

    def moved(self, by: float) -> "Segment":
        words, clauses = (
            tuple(TimedSpan(span.text, span.start + by, span.end + by) for span in spans)
            for spans in (self.words, self.clauses)
        )
        return replace(self, start=self.start + by, end=self.end + by, words=words, clauses=clauses)


@dataclass(frozen=True, kw_only=True)
class Reference:
    name: str
    language: str
    segments: tuple[Segment, ...]
    audio: Path | None = None
    audio_is_withheld: bool = False  # the data set comes without it, and users fetch their own
    duration: float | None = None
    synthetic: bool = False

    @property
    def end(self) -> float:
        return max(segment.end for segment in self.segments)

    @property
    def is_timed(self) -> bool:
        return self.end > 0

    def translates_into(self, language: str) -> bool:
        return any(segment.translations.get(language, "").strip() for segment in self.segments)
