"""Diarization error rate, and the share of words under the wrong speaker."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate
from pyannote.metrics.identification import IdentificationErrorRate
from scipy.optimize import linear_sum_assignment

from sst.evaluation.log import Log
from sst.evaluation.metrics import Measures, library, percentile, ratio
from sst.evaluation.metrics.transcript import WordPair
from sst.evaluation.reference import Reference

# Errors are counted in this many stretches of a recording, which the bootstrap then resamples.
_STRETCHES = 20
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
    whole = DiarizationErrorRate()
    recording = Timeline([Segment(0, end_s)])
    scored = whole.extrude(recording, truth, 2 * collar_s, skips_overlap)
    truth, guess = truth.crop(scored), guess.crop(scored)
    guess = guess.rename_labels(whole.optimal_mapping(truth, guess, scored))
    edges = np.linspace(0, end_s, _STRETCHES + 1)
    rows = []
    for stretch in map(Segment, edges, edges[1:]):
        parts = IdentificationErrorRate().compute_components(
            truth.crop(stretch), guess.crop(stretch), uem=Timeline([stretch])
        )
        other = parts["missed detection"] + parts["false alarm"]
        rows.append((parts["confusion"], other, parts["total"]))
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
    speakers, labels = (sorted({pair[side] for pair in together}) for side in (0, 1))
    table = np.array([[together[speaker, label] for label in labels] for speaker in speakers])
    best = linear_sum_assignment(table.reshape(len(speakers), len(labels)), maximize=True)
    right = {(speakers[row], labels[column]) for row, column in zip(*best, strict=True)}
    counts = Counter(segment for segment, _, _ in words)
    wrong = Counter(segment for segment, speaker, label in words if (speaker, label) not in right)
    rows = [(wrong[segment], count) for segment, count in counts.items()]
    return {"word_speaker_error": ratio(rows, "words:correct+substituted|map:best", scale=100)}
