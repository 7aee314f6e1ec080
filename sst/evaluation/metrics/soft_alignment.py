"""OmniSTEval's SoftSegmenter alignment, a row at a time in NumPy.

Its own loop visits every pair of units in Python, a hundred million of them in an hour's talk.
Cutting the talk up would change the scores. This does the same arithmetic and breaks ties the
same way, and the tests hold the two to identical output.
"""

from collections.abc import Callable, Sequence

import numpy as np
from omnisteval import Word
from omnisteval.alignment import ALL_PUNCT

from sst.evaluation.metrics.measure import Numbers

MAX_UNITS = 60_000  # on each side; the table of moves then takes 900 MB


def align_sequences(
    reference: Sequence[Word], hypothesis: Sequence[Word], char_level: bool
) -> tuple[list[Word | None], list[Word | None]]:
    """Both sequences, with None opposite each unit that found no partner."""
    similarity_to = _similarities([word.text for word in hypothesis], char_level)
    matches, deletions = [], []
    above = np.zeros(len(hypothesis) + 1)
    for word in reference:
        match, delete = above[:-1] + similarity_to(word.text), above[1:]
        row = np.concatenate(([0.0], np.maximum.accumulate(np.maximum(match, delete))))
        matches.append(np.packbits(match == row[1:], bitorder="little").tobytes())
        deletions.append(np.packbits(delete == row[1:], bitorder="little").tobytes())
        above = row

    left: list[Word | None] = []
    right: list[Word | None] = []
    i, j = len(reference) - 1, len(hypothesis) - 1
    while i >= 0 or j >= 0:
        is_match = i >= 0 and j >= 0 and _bit(matches[i], j)
        is_deletion = not is_match and i >= 0 and (j < 0 or _bit(deletions[i], j))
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
