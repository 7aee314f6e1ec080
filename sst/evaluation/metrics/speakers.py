"""Diarization error rate, and the share of words under the wrong speaker."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate
from pyannote.metrics.identification import IdentificationErrorRate
from scipy.optimize import linear_sum_assignment

from sst.evaluation.log import Log
from sst.evaluation.metrics.measure import Measures, library, ratio
from sst.evaluation.metrics.words import WordPair
from sst.evaluation.reference import Reference

# Errors are counted in this many stretches of a recording, which the bootstrap then resamples.
_STRETCHES = 20


def diarization_error(log: Log, reference: Reference) -> Measures:
    truth, guess = Annotation(), Annotation()
    for index, segment in enumerate(reference.segments):
        if segment.speaker is not None:
            truth[Segment(segment.start, segment.end), index] = f"true {segment.speaker}"
    for number, line in log.lines.items():
        if line.speaker is not None and line.start_s is not None and line.end_s is not None:
            guess[Segment(line.start_s, line.end_s), number] = f"guess {line.speaker}"
    end = reference.duration or max(reference.end, guess.get_timeline().extent().end)
    mapping = DiarizationErrorRate().optimal_mapping(truth, guess, Timeline([Segment(0, end)]))
    guess = guess.rename_labels(mapping)
    edges = np.linspace(0, end, _STRETCHES + 1)
    rows = []
    for stretch in map(Segment, edges, edges[1:]):
        parts = IdentificationErrorRate().compute_components(
            truth.crop(stretch), guess.crop(stretch), uem=Timeline([stretch])
        )
        wrong = parts["confusion"] + parts["missed detection"] + parts["false alarm"]
        rows.append((wrong, parts["total"]))
    signature = f"collar:0|overlap:scored|{library('pyannote.metrics')}"
    return {"der": ratio(rows, signature, scale=100)}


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
