"""Diarization error rate, and the share of words under the wrong speaker."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.identification import IdentificationErrorRate
from scipy.optimize import linear_sum_assignment

from sst.evaluation.log import Log
from sst.evaluation.metrics import Measures, library, percentile, ratio
from sst.evaluation.metrics.transcript import WordPair
from sst.evaluation.reference import Reference

# Errors are counted in this many stretches of a recording, which the bootstrap then resamples.
_STRETCHES = 20
_TURNS_IN_A_PART = 50
_COLLAR_S = 0.25  # on each side of a boundary; pyannote takes the whole width


def true_turns(reference: Reference) -> Annotation:
    truth = Annotation()
    for index, segment in enumerate(reference.segments):
        if segment.speaker is not None:
            truth[Segment(segment.start, segment.end), index] = f"true {segment.speaker}"
    return truth


def diarization_error(log: Log, reference: Reference) -> Measures:
    truth, guess = true_turns(reference), Annotation()
    for number, line in log.lines.items():
        if line.speaker is not None and line.start_s is not None and line.end_s is not None:
            guess[Segment(line.start_s, line.end_s), number] = f"guess {line.speaker}"
    end = reference.duration or max(reference.end, guess.get_timeline().extent().end)
    return compare(truth, guess, end)


def compare(truth: Annotation, guess: Annotation, end_s: float) -> Measures:
    strict, signature = _errors(truth, guess, end_s, collar_s=0, skips_overlap=False)
    lenient, lenient_signature = _errors(truth, guess, end_s, _COLLAR_S, skips_overlap=True)
    return {
        "der": ratio(((wrong + other, total) for wrong, other, total in strict), signature, 100),
        "lenient_der": ratio(
            ((w + other, total) for w, other, total in lenient), lenient_signature, 100
        ),
        "speaker_confusion": ratio(((w, total) for w, _, total in lenient), lenient_signature, 100),
    }


def _errors(
    truth: Annotation, guess: Annotation, end_s: float, collar_s: float, skips_overlap: bool
) -> tuple[list[tuple[float, float, float]], str]:
    """For each stretch: the seconds confused, those missed or invented, and those of speech."""
    # pyannote's cropping is quadratic in the turns, so a long recording is cut into small parts.
    parts_each = 1 + len(truth) // (_STRETCHES * _TURNS_IN_A_PART)
    edges = np.linspace(0, end_s, _STRETCHES * parts_each + 1)
    metric, parts = IdentificationErrorRate(), []
    together: dict[tuple[str, str], float] = defaultdict(float)
    for part in map(Segment, edges, edges[1:]):
        around = Segment(part.start - 2 * collar_s, part.end + 2 * collar_s)
        said, labelled = truth.crop(around, "loose"), guess.crop(part)
        scored = metric.extrude(Timeline([part]), said, 2 * collar_s, skips_overlap)
        said, labelled = said.crop(scored), labelled.crop(scored)
        parts.append((said, labelled, Timeline([part])))
        for (first, track), (second, other) in said.co_iter(labelled):
            together[said[first, track], labelled[second, other]] += (first & second).duration
    mapping = {label: speaker for speaker, label in _best_pairs(together)}
    table = []
    for said, labelled, extent in parts:
        found = metric.compute_components(said, labelled.rename_labels(mapping), uem=extent)
        missed_or_invented = found["missed detection"] + found["false alarm"]
        table.append((found["confusion"], missed_or_invented, found["total"]))
    rows = np.reshape(table, (_STRETCHES, parts_each, 3)).sum(axis=1).tolist()
    overlap = "skipped" if skips_overlap else "scored"
    return rows, f"collar:{collar_s}|overlap:{overlap}|{library('pyannote.metrics')}"


def label_delay(log: Log) -> Measures:
    delays = [
        [line.labelled_s - line.start_s]
        for line in log.lines.values()
        if line.labelled_s is not None and line.start_s is not None
    ]
    return {"label_delay_s": percentile(delays, 50, "median|from:line-start|clock:audio")}


def word_speaker_error(log: Log, reference: Reference, pairs: Sequence[WordPair]) -> Measures:
    """Under the best one-to-one mapping of labels. A word without a label is wrong."""
    words = [
        (pair.segment, speaker, log.lines[pair.unit.line].speaker)
        for pair in pairs
        if (speaker := reference.segments[pair.segment].speaker) is not None
    ]
    together = Counter((speaker, label) for _, speaker, label in words if label is not None)
    right = _best_pairs(together)
    counts = Counter(segment for segment, _, _ in words)
    wrong = Counter(segment for segment, speaker, label in words if (speaker, label) not in right)
    rows = [(wrong[segment], count) for segment, count in counts.items()]
    return {"word_speaker_error": ratio(rows, "words:correct+substituted|map:best", scale=100)}


def _best_pairs(together: Mapping[tuple[str, str], float]) -> set[tuple[str, str]]:
    """The one-to-one pairing of true speakers and labels that agrees most."""
    speakers, labels = (sorted({pair[side] for pair in together}) for side in (0, 1))
    table = np.array([[together.get((each, label), 0) for label in labels] for each in speakers])
    best = linear_sum_assignment(table.reshape(len(speakers), len(labels)), maximize=True)
    return {(speakers[row], labels[column]) for row, column in zip(*best, strict=True)}
