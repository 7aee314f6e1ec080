"""The spoken language: detecting it, and noticing when it is not the session's.

A recogniser translates speech in another language, and its words then come late or not at all.
Only then is the language asked for, which costs about as much as half a second of recognition.
"""

import sys
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from sst.asr.stream import Word
from sst.asr.two_way import Identify
from sst.audio import SAMPLE_RATE, Samples
from sst.audio.speech import SpeechDetector
from sst.audio.vad import BLOCK
from sst.cascade.engines import Engines
from sst.cascade.translators import Steps
from sst.config import Settings
from sst.errors import ModelError
from sst.events import SessionWarning
from sst.languages import english_name
from sst.runtime.calls import complete
from sst.stable.vocabulary import is_punctuation

_CLIP = 4 * SAMPLE_RATE
_FEW_WORDS, _LATE_S = 3, 2.0  # in a clip, and their mean delay
_SURE = 4.0  # nats of lead. Accented English gives its speaker's own language up to about 3.
_PLAUSIBLE = -3.0  # in noise, every language is less likely than this
_MOST_LOOKS = 3  # in a row
_REST_PER_LOOK = 40 * SAMPLE_RATE  # which keeps the cost near 1%
_ENOUGH = 6 * SAMPLE_RATE


class LanguageCheck:
    """Counts in samples of speech, so its warnings depend on the audio alone."""

    def __init__(self, language: str, identify: Identify) -> None:
        self._language, self._identify = language, identify
        self._clip: list[Samples] = []
        self._length = 0  # of the clip; below 0 during a rest
        self._delays_s: list[float] = []
        self._suspects: list[str] = []  # of the looks in this row

    def note(self, words: Iterable[Word], now_s: float) -> None:
        if self._length > 0:
            self._delays_s += [now_s - x.end_s for x in words if not is_punctuation(x.text)]

    def hear(self, speech: Samples) -> Steps:
        self._length += len(speech)
        if self._length > 0:
            self._clip.append(speech)
        if self._length < _CLIP:
            return
        clip, delays_s = self._clip, self._delays_s
        self._clip, self._delays_s, self._length = [], [], 0
        if self._suspects or len(delays_s) <= _FEW_WORDS or fmean(delays_s) > _LATE_S:
            yield from self._look(np.concatenate(clip))

    def _look(self, clip: Samples) -> Steps:
        try:
            scores = yield from self._identify(clip, ())
        except ModelError as error:  # advice is not worth a talk
            self._length = -sys.maxsize
            message = f"The spoken language is not checked (asr.check_language): {error}"
            yield SessionWarning(code="unused_setting", message=message)
            return
        heard = max(scores, key=scores.__getitem__)
        is_foreign = scores[heard] - scores.get(self._language, scores[heard]) >= _SURE
        is_confirmed = is_foreign and heard in self._suspects and scores[heard] >= _PLAUSIBLE
        self._suspects.append(heard)
        if is_confirmed or not is_foreign or len(self._suspects) == _MOST_LOOKS:
            self._length, self._suspects = -_REST_PER_LOOK * len(self._suspects), []
        if is_confirmed:
            spoken, expected = english_name(heard), english_name(self._language)
            message = (
                f"The speech sounds like {spoken}, but this session listens for {expected}, so its "
                "text may be a loose translation or nonsense. Choose the language that is spoken, "
                "or a two-way session."
            )
            yield SessionWarning(code="language", message=message)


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
