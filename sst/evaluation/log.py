"""A session's events, replayed into lines of text that know when each unit was shown."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sst.languages import is_spaced
from sst.stable.labels import common_prefix

TIMED_TEXT = "timed text"  # stands for the recogniser when the reference itself was fed

Clock = Literal["audio_s", "wall_s", "read"]

# A session's wall clock starts once its first piece of audio has arrived, not when that began.
_HEAD_START_S = 0.5


class Moment(NamedTuple):
    """When an event came: its place in the log, and whichever clocks it carries."""

    order: int
    audio_s: float | None = None
    wall_s: float | None = None
    read: int | None = None
    spoken_s: float | None = None  # the recogniser's own estimate of when the piece ended

    def on(self, clock: Clock) -> float | None:
        reading: float | None = getattr(self, clock)
        return reading


class Unit(NamedTuple):
    """A word with its punctuation, or one character of Chinese or Japanese."""

    text: str
    line: int
    complete: Moment  # of its last character
    legible: Moment  # of its last letter or digit: punctuation may follow much later

    @property
    def is_word(self) -> bool:
        return any(map(str.isalnum, self.text))


def unit_pattern(language: str) -> re.Pattern[str]:
    return re.compile(r"\S+" if is_spaced(language) else r"\S")


def joined(texts: Iterable[str], language: str) -> str:
    return (" " if is_spaced(language) else "").join(texts)


class Track:
    """One line in one language, as a reader saw it grow."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.text = ""
        self.erased = 0
        self._moments: list[Moment] = []
        self._pattern = unit_pattern(language)

    def append(self, text: str, moment: Moment) -> None:
        self.text += text
        self._moments += [moment] * len(text)

    def replace(self, text: str, moment: Moment) -> None:
        """Whatever differs from before counts as erased, and as shown only now."""
        kept = common_prefix(self.text, text)
        self.erased += sum(unit.end() > kept for unit in self._pattern.finditer(self.text))
        self.text = self.text[:kept]
        del self._moments[kept:]
        self.append(text[kept:], moment)

    def units(self, line: int) -> list[Unit]:
        units = []
        for match in self._pattern.finditer(self.text):
            last = match.end() - 1
            letters = (i for i in range(last, match.start() - 1, -1) if self.text[i].isalnum())
            moments = self._moments[last], self._moments[next(letters, last)]
            units.append(Unit(match[0], line, *moments))
        return units


@dataclass
class Line:
    tracks: dict[str | None, Track] = field(default_factory=dict)  # None is the transcript
    speaker: str | None = None
    labelled_s: float | None = None
    start_s: float | None = None
    end_s: float | None = None


@dataclass
class Log:
    name: str
    source: str | None = None
    targets: list[str] = field(default_factory=list)
    models: dict[str, str] = field(default_factory=dict)
    lines: defaultdict[int, Line] = field(default_factory=lambda: defaultdict(Line))
    moments: list[Moment] = field(default_factory=list)
    is_complete: bool = False

    def units(self, target: str | None = None) -> list[Unit]:
        """The transcript, or the translation into `target`, in reading order."""
        return [unit for units in self.units_by_line(target).values() for unit in units]

    def units_by_line(self, target: str | None = None) -> dict[int, list[Unit]]:
        return {n: track.units(n) for n, track in self.tracks(target).items()}

    def tracks(self, target: str | None = None) -> dict[int, Track]:
        lines = sorted(self.lines.items())
        return {number: line.tracks[target] for number, line in lines if target in line.tracks}

    @property
    def is_text(self) -> bool:
        """Whether text was fed, so that time is counted in source units."""
        return any(m.read is not None and m.audio_s is None for m in self.moments)

    @property
    def is_recognised(self) -> bool:
        return not self.is_text and self.models.get("asr") != TIMED_TEXT

    @property
    def is_paced(self) -> bool:
        """Whether the audio never ran ahead of the wall clock, so that wall times are lags."""
        ahead = [
            moment.audio_s - moment.wall_s
            for moment in self.moments
            if moment.audio_s and moment.wall_s is not None
        ]
        return bool(ahead) and max(ahead) <= _HEAD_START_S
