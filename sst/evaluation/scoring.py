"""Events and a reference in, scores out. No model is loaded."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from sst.evaluation.analysis import Analysis
from sst.evaluation.log import TIMED_TEXT
from sst.evaluation.logfile import log_of
from sst.evaluation.metrics.measure import BOOTSTRAP, Measures
from sst.evaluation.reference import Reference
from sst.events import Event
from sst.languages import english_name

FORMAT = 1

Events = Iterable[Event | Mapping[str, Any]]


@dataclass(frozen=True)
class Scores(Mapping[str, float]):
    """The scores by name. Those that do not apply are absent."""

    numbers: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    signatures: dict[str, str]  # by the names of the scores that share one
    notes: list[str]

    def __getitem__(self, name: str) -> float:
        return self.numbers[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.numbers,
            "intervals": {name: list(interval) for name, interval in self.intervals.items()},
            "signature": "; ".join(f"{names}={how}" for names, how in self.signatures.items()),
            "notes": self.notes,
            "format": FORMAT,
        }


def score(events: Events, reference: Reference, target: str | None = None) -> Scores:
    """The scores of one session."""
    return score_all([(events, reference)], target)


def score_all(sessions: Iterable[tuple[Events, Reference]], target: str | None = None) -> Scores:
    """The scores of several, pooled over all their segments."""
    return pool([Analysis(log_of(events), reference, target) for events, reference in sessions])


def pool(
    analyses: Sequence[Analysis], paced: bool | None = None, more: Measures | None = None
) -> Scores:
    """Unless `paced` says so, the logs' own clocks tell whether the audio came in real time."""
    if paced is None:
        paced = all(analysis.log.is_paced for analysis in analyses)
    measures: Measures = {}
    for analysis in analyses:
        for name, measure in analysis.measures(paced).items():
            measures[name] = measures[name] + measure if name in measures else measure
    measures |= more or {}
    numbers, intervals, sharing = values(measures), {}, defaultdict(list)
    for name in numbers:
        low, high = measures[name].interval()
        intervals[name] = _tidy(low), _tidy(high)
        sharing[f"{measures[name].signature}|n:{len(measures[name].rows)}"].append(name)
    signatures = {",".join(names): signature for signature, names in sharing.items()}
    notes = dict.fromkeys(note for analysis in analyses for note in _notes(analysis))
    return Scores(numbers, intervals, {**signatures, "all": _provenance(analyses)}, list(notes))


def values(measures: Measures) -> dict[str, float]:
    """The scores that are defined, without the cost of their intervals."""
    found = {name: measure.value() for name, measure in measures.items()}
    return {name: _tidy(value) for name, value in found.items() if value is not None}


def _tidy(number: float) -> float:
    return round(number, 6) + 0  # adding turns -0.0 into 0.0


def _provenance(analyses: Sequence[Analysis]) -> str:
    fields = [f"sst:{version('sst-cascade')}", BOOTSTRAP, f"recordings:{len(analyses)}"]
    for analysis in analyses:
        fields += [f"from:{analysis.reference.language}", f"to:{analysis.target or 'none'}"]
        fields += [f"{role}:{model}" for role, model in analysis.log.models.items()]
        fields += ["speech:synthetic"] * analysis.reference.synthetic
    return "|".join(dict.fromkeys(fields))


def _notes(analysis: Analysis) -> Iterator[str]:
    log = analysis.log
    if analysis.reference.synthetic:
        yield "The speech is synthetic."
    if log.models.get("asr") == TIMED_TEXT:
        yield "Timed text: the reference transcript was fed in place of recognised speech."
    if analysis.target and not analysis.is_judged:
        yield f"There is no reference in {english_name(analysis.target)}, so only lag is scored."
    if not log.is_complete:
        yield f"{log.name} has no session.end, so it may have been cut short."
