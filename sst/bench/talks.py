"""The speech to measure with, and the lag and quality of a session on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, cycle, islice, pairwise
from pathlib import Path

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.audio.decode import load
from sst.bench import EventDict, Row
from sst.errors import InputError, needs_extra
from sst.evaluation.datasets import read_reference
from sst.evaluation.reference import Reference, Segment

# A minute of English by Piper, from `python -m eval.bench_speech`.
SHIPPED = Path(__file__).with_name("speech.opus")


@dataclass(frozen=True)
class Talk:
    samples: Samples
    reference: Reference | None = None

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE


def recorded(path: Path, language: str) -> Talk:
    """Loads a recording, and the reference of the same name if one lies beside it."""
    samples, beside = load(path), path.with_suffix(".json")
    reference = read_reference(beside) if beside.is_file() else None
    if reference and reference.language != language:
        raise InputError(f"{beside} is in {reference.language}, not {language}: see --from")
    if not len(samples):
        raise InputError(f"{path} holds no audio")
    return Talk(samples, reference)


def length_s(talks: Sequence[Talk]) -> float:
    return sum(talk.seconds for talk in talks)


def excerpts(talks: Sequence[Talk], count: int, seconds: float) -> list[Talk]:
    """`count` excerpts spread evenly over `talks`, wrapping round at the end without repeats.

    With references they begin and end between segments, and so may be a little longer.
    """
    pieces = [piece for talk in talks for piece in _pieces(talk)]
    starts = np.array([0, *accumulate(piece.seconds for piece in pieces)])
    found = []
    for number in range(count):
        first = int(np.abs(starts[:-1] - starts[-1] * number / count).argmin())
        turned = list(islice(cycle(pieces), first, first + len(pieces)))
        enough = np.searchsorted(np.cumsum([piece.seconds for piece in turned]), seconds) + 1
        found.append(_joined(turned[:enough]))
    return found


def _pieces(talk: Talk) -> Iterator[Talk]:
    """Cut in the middle of each gap between segments; with no reference, every second."""
    if (reference := talk.reference) is None:
        starts = range(0, len(talk.samples), SAMPLE_RATE)
        yield from (Talk(talk.samples[start : start + SAMPLE_RATE]) for start in starts)
        return
    groups: list[list[Segment]] = []
    cuts, spoken_until = [0], 0.0
    for segment in reference.segments:
        if not groups:
            groups.append([])
        elif spoken_until <= segment.start < talk.seconds:
            cuts.append(round((spoken_until + segment.start) / 2 * SAMPLE_RATE))
            groups.append([])
        groups[-1].append(segment)
        spoken_until = max(spoken_until, segment.end)
    for group, (start, end) in zip(groups, pairwise([*cuts, len(talk.samples)]), strict=True):
        segments = tuple(segment.moved(-start / SAMPLE_RATE) for segment in group)
        yield Talk(talk.samples[start:end], replace(reference, segments=segments))


def _joined(pieces: Sequence[Talk]) -> Talk:
    samples = np.concatenate([piece.samples for piece in pieces])
    segments, at = list[Segment](), 0.0
    for piece in pieces:
        if piece.reference is None:
            return Talk(samples)
        segments += (segment.moved(at) for segment in piece.reference.segments)
        at += piece.seconds
    assert pieces[0].reference
    whole = replace(pieces[0].reference, segments=tuple(segments), audio=None, duration=at)
    return Talk(samples, whole)


def lag_and_quality(logs: Sequence[Sequence[EventDict]], talks: Sequence[Talk]) -> Row:
    """`lag_s` runs from a word's end to its commit. `lag_from` names the source of that end."""
    references = [talk.reference for talk in talks if talk.reference]
    row = _scores(logs, references) if len(references) == len(talks) else {}
    if "wall_source_lag_s" in row:
        mean, p90, origin = row["wall_source_lag_s"], row["wall_source_lag_p90_s"], "reference"
    else:
        lags = [form["wall_s"] - form["end_s"] for log in logs for form in log if is_word(form)]
        if not lags:
            raise InputError("no word was recognised in this audio, so there is no lag to measure")
        mean, p90, origin = np.mean(lags), np.percentile(lags, 90), "end_s"
    lag = {"lag_s": round(float(mean), 3), "lag_p90_s": round(float(p90), 3), "lag_from": origin}
    return row | lag


def fell_behind(logs: Sequence[Sequence[EventDict]]) -> int:
    """How many sessions warned `behind`. They took larger steps, which cost less."""
    return sum(any(form.get("code") == "behind" for form in log) for log in logs)


def is_word(form: EventDict) -> bool:
    return form["type"] == "source" and "end_s" in form and any(map(str.isalnum, form["text"]))


def _scores(logs: Sequence[Sequence[EventDict]], references: Sequence[Reference]) -> Row:
    with needs_extra("eval", "Scoring"):
        from sst.evaluation.log import log_of
        from sst.evaluation.scoring import Analysis, pool

        return pool(list(map(Analysis, map(log_of, logs), references)), paced=True).to_dict()
