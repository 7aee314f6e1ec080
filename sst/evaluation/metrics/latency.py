"""How far a translation lags (AL, LAAL, YAAL), how much is erased, and the real-time factor."""

from collections.abc import Sequence

from omnisteval import Instance
from omnisteval.scoring import ALScorer, LAALScorer, YAALScorer

from sst.evaluation.log import Clock, Log, Unit
from sst.evaluation.metrics import Measure, Measures, library, mean, ratio, total
from sst.evaluation.metrics.resegment import Cut
from sst.evaluation.metrics.transcript import Lag
from sst.languages import is_spaced


def milliseconds(seconds: float) -> float:
    """Rounded milliseconds: the metrics jump when a word comes a hair before its segment's end."""
    return round(seconds * 1000, 4)


def long_form(cuts: Sequence[Cut], language: str, clock: Clock) -> Measures:
    instances = [instance for _, instance in _timed_instances(cuts, clock)]
    signature = f"cuts:softsegmenter|{_signature(language, clock)}"
    scorers = {"al": ALScorer(), "laal": LAALScorer(), "yaal": YAALScorer(is_longform=True)}
    measures = {
        f"long_{name}_s": mean([lag / 1000 for lag in _lags(scorer, instances)], signature)
        for name, scorer in scorers.items()
    }
    if clock == "audio_s":
        # The aligner ignores time, so it can put a word in a segment that had not yet begun.
        early = [sum(delay < 0 for delay in instance.emission_cu) for instance in instances]
        measures["early_units"] = total(early, signature)
    return measures


def segment_lags(cuts: Sequence[Cut], clock: Clock) -> list[Lag]:
    """Each segment's LAAL, at the time it ends."""
    return [
        Lag(index, cut.segment.end, LAALScorer().compute(instance) / 1000)
        for index, (cut, instance) in enumerate(_timed_instances(cuts, clock))
    ]


def line_lags(log: Log, language: str, clock: Clock) -> list[Lag]:
    """The LAAL of each of the log's own lines, which needs no reference."""
    lags = []
    for number, units in log.units_by_line(language).items():
        start, end = log.lines[number].start_s, log.lines[number].end_s
        if start is not None and end and end > start and (delays := _delays(units, start, clock)):
            instance = _instance(delays, milliseconds(end - start), "", language)
            lags.append(Lag(number, end, LAALScorer().compute(instance) / 1000))
    return lags


def short_form(cuts: Sequence[Cut], language: str) -> Measures:
    """AL, LAAL and YAAL for text input, in source units."""
    instances = [
        _instance(delays, cut.source_units, cut.reference or cut.hypothesis, language)
        for cut in cuts
        if cut.source_units and (delays := readings(cut.units, "read"))
    ]
    signature = f"cuts:lines|{_signature(language, 'read')}"
    scorers = {"al": ALScorer(), "laal": LAALScorer(), "yaal": YAALScorer()}
    return {name: mean(_lags(scorer, instances), signature) for name, scorer in scorers.items()}


def without_reference(log: Log, language: str, clock: Clock) -> Measures:
    """LAAL on the log's own lines, and the time of the first translated word."""
    lags = [lag.lag_s for lag in line_lags(log, language, clock)]
    first = sorted(readings(log.units(language), clock))[:1]
    return {
        "line_laal_s": mean(lags, f"cuts:own-lines|{_signature(language, clock)}"),
        "first_word_lag_s": mean(first, f"from:audio-start|clock:{clock}"),
    }


def simultaneity(log: Log, language: str) -> Measures:
    """The share of translated words that are shown before their line's last source word."""
    sources, rows = log.units_by_line(), []
    for number, units in log.units_by_line(language).items():
        if said := [unit.legible.order for unit in sources.get(number, []) if unit.is_word]:
            shown = [unit.legible.order for unit in units if unit.is_word]
            rows.append((sum(order < said[-1] for order in shown), len(shown)))
    return {"simultaneous_share": ratio(rows, "before:last-source-word|clock:order", scale=100)}


def readings(units: Sequence[Unit], clock: Clock) -> list[float]:
    """When each unit was complete; nothing if any of them lacks that clock."""
    times = [time for unit in units if (time := unit.complete.on(clock)) is not None]
    return times if len(times) == len(units) else []


def _timed_instances(cuts: Sequence[Cut], clock: Clock) -> list[tuple[Cut, Instance]]:
    last = max((cut.segment.end for cut in cuts), default=0)
    instances = []
    for cut in cuts:
        start, end = cut.segment.start, cut.segment.end
        if end > start and (delays := _delays(cut.units, start, clock)):
            instance = _instance(delays, milliseconds(end - start), cut.reference, cut.language)
            instance.time_to_recording_end = milliseconds(last - start)
            instances.append((cut, instance))
    return instances


def _delays(units: Sequence[Unit], start: float, clock: Clock) -> list[float]:
    return [milliseconds(time - start) for time in readings(units, clock)]


def _instance(delays: list[float], length: float, reference: str, language: str) -> Instance:
    return Instance(
        reference=reference, latency_unit=_unit(language), source_length=length, emission_cu=delays
    )


def _lags(scorer: ALScorer | YAALScorer, instances: Sequence[Instance]) -> list[float]:
    return [lag for lag in map(scorer.compute, instances) if lag is not None]


def _unit(language: str) -> str:
    return "word" if is_spaced(language) else "char"


def _signature(language: str, clock: Clock) -> str:
    return f"unit:{_unit(language)}|clock:{clock}|{library('omnisteval')}"


def erasure(log: Log, target: str | None) -> Measures:
    """Units withdrawn for each one that stayed: of the translation, if there is one."""
    if target is None:
        return {"erasure": _erasure(log, None)}
    return {"erasure": _erasure(log, target), "source_erasure": _erasure(log, None)}


def real_time_factor(log: Log) -> Measures:
    clocks = [(m.wall_s, m.audio_s) for m in log.moments if m.wall_s and m.audio_s]
    return {"rtf": ratio(clocks[-1:], "wall_s/audio_s")}


def _erasure(log: Log, target: str | None) -> Measure:
    rows = [(track.erased, len(track.units(n))) for n, track in log.tracks(target).items()]
    return ratio(rows, "per:final-unit|tentative:ignored")
