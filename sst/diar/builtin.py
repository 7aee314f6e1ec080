"""The built-in tracker: it judges each run of speech on its own, while the run grows."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod

from sst.audio import SAMPLE_RATE, Samples
from sst.diar.matching import match
from sst.diar.models import SHORTEST_VOICE_S, SpeakerModels
from sst.diar.runs import Run, Segmented
from sst.diar.slots import Profile
from sst.diar.timeline import Slot, Timeline, Turn, leader
from sst.diar.tracker import MOST_SLOTS, STEP_S, Voice
from sst.nn.calls import Call, Calls
from sst.nn.ops import Array

_JUDGED_S = 2.5  # the recent past, whose labels may still change
_OPEN_S = 0.3  # a run that ended less long ago may go on
_MOST_JUDGED = 4  # runs at one step
_FOUNDING_S = 1.5
_LEARNED_S = 1.0
_STRANGER = 0.39  # the usual similarity of two people in one room
_SAME_PERSON = 0.3  # how much more is asked of long speech
_HALF_SURE_S = 1.0
_RECENT_SPEAKER = 0.03


@dataclass(frozen=True)
class _Heard:
    embedding: Array
    seconds: float


class BuiltinTracker:
    def __init__(self, models: SpeakerModels) -> None:
        self._models = models
        self._profiles: list[Profile] = []
        self.timeline = Timeline()

    def voices(self) -> Mapping[int, Voice]:
        return {slot: profile.voice for slot, profile in enumerate(self._profiles)}

    def hear(self, window: Samples, end_s: float) -> Calls[None]:
        segmented = Segmented(window, (yield Call(self._models.segment, window)), end_s)
        runs, is_judged = self._divided(segmented.runs(), end_s)
        merits: list[Mapping[Slot, float]] = []
        heard: dict[int, _Heard] = {}
        for index, run in enumerate(runs):
            if not is_judged[index]:
                merits.append({leader(self.timeline.shares(run.start_s, run.end_s)): 0})
                continue
            speech = segmented.clean_speech(run)
            if (seconds := len(speech) / SAMPLE_RATE) >= SHORTEST_VOICE_S:
                heard[index] = _Heard((yield Call(self._models.embed, speech)), seconds)
            merits.append(self._merits(run, heard.get(index)))
        slots = list(match(runs, merits))
        for index, sample in heard.items():
            is_over = runs[index].end_s < end_s - _OPEN_S
            slots[index] = yield from self._learn(
                segmented, runs[index], slots[index], sample, is_over
            )
        turns = [Turn(run.start_s, run.end_s, slot) for run, slot in zip(runs, slots, strict=True)]
        self.timeline.rewrite(end_s - _JUDGED_S - STEP_S, end_s, turns)

    def _divided(self, whole: list[Run], end_s: float) -> tuple[list[Run], list[bool]]:
        """The runs with their old parts split off, and whether each is still to be judged."""
        runs, is_judged = [], []
        for run in whole:
            *old, recent = run.split(end_s - _JUDGED_S)
            is_new = run.end_s > end_s - STEP_S - _OPEN_S
            # A voice that was too brief to judge may since have founded a slot.
            is_unknown = leader(self.timeline.shares(recent.start_s, recent.end_s)) is None
            runs += [*old, recent]
            is_judged += [False] * len(old)
            is_judged.append(is_new or (is_unknown and run.end_s > end_s - _JUDGED_S))
        for index in [i for i, judged in enumerate(is_judged) if judged][:-_MOST_JUDGED]:
            is_judged[index] = False
        return runs, is_judged

    def _merits(self, run: Run, heard: _Heard | None) -> dict[Slot, float]:
        """By how much the run is more like each slot than a stranger would be."""
        before = leader(self.timeline.shares(run.start_s - 2, run.start_s))
        merits: dict[Slot, float] = {None: 0}
        for slot, profile in enumerate(self._profiles):
            fit = _fit(heard, profile.voice) if heard else -2 * _RECENT_SPEAKER
            merits[slot] = fit + _RECENT_SPEAKER * (slot == before)
        return merits

    def _learn(
        self, segmented: Segmented, run: Run, slot: Slot, heard: _Heard, is_over: bool
    ) -> Calls[Slot]:
        """Gives the run's slot, which may be a new one."""
        if slot is None:
            if heard.seconds < _FOUNDING_S or len(self._profiles) == MOST_SLOTS:
                return None
            self._profiles.append(Profile(segmented.clean_speech(run), heard.embedding, run.end_s))
            return len(self._profiles) - 1
        profile = self._profiles[slot]
        fresh = segmented.clean_speech(run, profile.learned_until_s)
        enough_s = SHORTEST_VOICE_S if is_over else _LEARNED_S
        is_clear = heard.seconds >= _LEARNED_S and _fit(heard, profile.voice) > 0
        if is_clear and len(fresh) >= enough_s * SAMPLE_RATE:
            yield from profile.learn(self._models, fresh, heard.embedding, run.end_s)
        return slot


def _fit(heard: _Heard, voice: Voice) -> float:
    """Short speech is less like its own speaker, so less is asked of it."""
    sureness = prod(seconds / (seconds + _HALF_SURE_S) for seconds in (heard.seconds, voice.seconds))
    return float(heard.embedding @ voice.centroid) - _STRANGER - _SAME_PERSON * sureness
