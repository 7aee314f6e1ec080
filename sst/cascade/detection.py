"""The language of a recording for which none was named."""

from collections.abc import Sequence

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.audio.speech import SpeechDetector
from sst.audio.vad import BLOCK
from sst.cascade.engines import Engines
from sst.config import Settings
from sst.runtime.calls import complete

_ENOUGH = 6 * SAMPLE_RATE


def detect_language(
    samples: Samples,
    *,
    among: Sequence[str] = (),
    settings: Settings | None = None,
    engines: Engines | None = None,
) -> str | None:
    """That of the first seconds of speech in `samples`; None if they hold no speech."""
    engines = engines or Engines(settings)
    settings = settings or engines.settings
    detector = SpeechDetector(settings.endpoint)
    speech: list[Samples] = []
    for start in range(0, len(samples) - BLOCK + 1, BLOCK):
        change = detector.hear(block := samples[start : start + BLOCK])
        if change != "silence":
            speech.append(detector.take_onset() if change == "start" else block)
        if sum(map(len, speech)) >= _ENOUGH:
            break
    if not speech:
        return None
    scores = complete(engines.recogniser(settings.asr).identify(np.concatenate(speech), among))
    return max(scores, key=scores.__getitem__) if len(set(scores.values())) > 1 else None
