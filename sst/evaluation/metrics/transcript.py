"""Word or character error rate, over a whole recording."""

from collections.abc import Callable
from functools import cache

import jiwer
import numpy as np
from whisper_normalizer.basic import BasicTextNormalizer
from whisper_normalizer.english import EnglishTextNormalizer

from sst.evaluation.log import Log, unit_pattern
from sst.evaluation.metrics.measure import Measures, library, ratio
from sst.evaluation.reference import Reference
from sst.languages import is_spaced


@cache
def normaliser(language: str) -> Callable[[str], str]:
    normalise: Callable[[str], str] = (
        EnglishTextNormalizer() if language == "en" else BasicTextNormalizer(preserve_marks=True)
    )
    return normalise


def error_rate(log: Log, reference: Reference) -> Measures:
    language = reference.language
    texts = [segment.text for segment in reference.segments if segment.text]
    said = _tokens(" ".join(texts), language)
    if not said:
        return {}
    heard = _tokens(" ".join(track.text for track in log.tracks().values()), language)
    errors = np.zeros(len(said))
    for chunk in align(said, heard):
        if chunk.type == "insert":
            errors[max(chunk.ref_start_idx - 1, 0)] += chunk.hyp_end_idx - chunk.hyp_start_idx
        elif chunk.type != "equal":
            errors[chunk.ref_start_idx : chunk.ref_end_idx] += 1
    # Only the interval needs these cuts, so a number that was merged across one does no harm.
    cuts = np.cumsum([len(_tokens(text, language)) for text in texts])[:-1]
    rows = [(part.sum(), len(part)) for part in np.split(errors, cuts) if len(part)]
    signature = (
        f"norm:{'english' if language == 'en' else 'basic'}|scope:recording|"
        f"{library('whisper-normalizer')}|{library('jiwer')}"
    )
    return {"wer" if is_spaced(language) else "cer": ratio(rows, signature, scale=100)}


def align(said: list[str], heard: list[str]) -> list[jiwer.AlignmentChunk]:
    return jiwer.process_words(" ".join(said), " ".join(heard)).alignments[0]


def _tokens(text: str, language: str) -> list[str]:
    return unit_pattern(language).findall(normaliser(language)(text))
