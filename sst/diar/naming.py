"""The name of a slot, where that is beyond doubt: a wrong name is worse than none."""

from collections.abc import Iterable

from sst.diar.tracker import Voice
from sst.diar.voiceprints import Voiceprint

_SETTLED_S = 3.0
_SAME_PERSON = 0.63  # two people in one room score 0.4 ± 0.07, and one person 0.75 ± 0.06
_MARGIN = 0.12


def name_of(voice: Voice, prints: Iterable[Voiceprint]) -> str | None:
    if voice.seconds < _SETTLED_S:
        return None
    scored = [
        (float(known.voice.centroid @ voice.centroid), known.name)
        for known in prints
        if known.voice.centroid.shape == voice.centroid.shape
    ]
    best, name = max(scored, default=(-1.0, ""))
    runner_up = max((s for s, other in scored if other.casefold() != name.casefold()), default=-1)
    return name if best >= _SAME_PERSON and best - runner_up >= _MARGIN else None
