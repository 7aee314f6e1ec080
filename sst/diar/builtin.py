"""The built-in tracker: it judges each run of speech on its own, while the run grows."""

from collections.abc import Mapping
from itertools import combinations, count
from math import prod

from sst.audio import SAMPLE_RATE, Samples
from sst.diar.matching import match
from sst.diar.models import SHORTEST_VOICE_S, SpeakerModels
from sst.diar.runs import Run, Segmented
from sst.diar.slots import Profile
from sst.diar.timeline import Slot, Timeline, Turn, leader
from sst.diar.tracker import MOST_SLOTS, STEP_S, Voice
from sst.runtime.calls import Call, Calls

_JUDGED_S = 1.8  # the recent past, whose labels may still change
_OPEN_S = 0.3  # a run that ended less long ago may go on
_MOST_JUDGED = 4  # runs at one step
_FOUNDING_S = 1.0
_LEARNED_S = 1.0
_STRANGER = 0.36  # the usual similarity of two people in one room
_SAME_PERSON = 0.3  # how much more is asked of long speech
_HALF_SURE_S = 1.0
_RECENT_SPEAKER = 0.03
_TWINS = 0.03  # the fit of two centroids, above which they are one person
_SURE = 0.12
_DOUBT = 0.04  # a run that misses a slot by less founds no other, until it is long


class BuiltinTracker:
    def __init__(self, models: SpeakerModels) -> None:
        self._models = models
        self._profiles: dict[int, Profile] = {}
        self._numbers = count()
        self._heard_together: set[frozenset[Slot]] = set()
        self._was_sure = False
        self.timeline = Timeline()

    def voices(self) -> Mapping[int, Voice]:
        return {slot: profile.voice for slot, profile in self._profiles.items()}

    def forget(self, slot: int) -> None:
        del self._profiles[slot]
        self.timeline.erase(slot)

    def hear(self, window: Samples, end_s: float) -> Calls[None]:
        segmented = Segmented(window, (yield Call(self._models.segment, window)), end_s)
        runs, is_judged = self._divided(segmented.runs(), end_s)
        # One voice that was beyond doubt a step ago, and has not paused since, is not embedded.
        is_unbroken = len(runs) > 1 and runs[-2].end_s == runs[-1].start_s
        if self._was_sure and is_unbroken and sum(is_judged) == 1:
            is_judged[-1] = False
        merits: list[Mapping[Slot, float]] = []
        heard: dict[int, Voice] = {}
        for index, run in enumerate(runs):
            if not is_judged[index]:
                merits.append({leader(self.timeline.shares(run.start_s, run.end_s)): 0})
                continue
            speech = segmented.clean_speech(run)
            if (seconds := len(speech) / SAMPLE_RATE) >= SHORTEST_VOICE_S:
                heard[index] = Voice((yield Call(self._models.embed, speech)), seconds)
            merits.append(self._merits(run, heard.get(index)))
        slots = list(match(runs, merits))
        self._was_sure = bool(heard) and all(merits[i][slots[i]] > _SURE for i in heard)
        for index, sample in heard.items():
            is_over = runs[index].end_s < end_s - _OPEN_S
            slots[index] = yield from self._learn(
                segmented, runs[index], slots[index], sample, is_over
            )
        turns = [Turn(run.start_s, run.end_s, slot) for run, slot in zip(runs, slots, strict=True)]
        self.timeline.rewrite(end_s - _JUDGED_S - STEP_S, end_s, turns)
        self._heard_together |= {
            frozenset((slots[first], slots[second]))
            for first, second in combinations(range(len(runs)), 2)
            if runs[first].talks_over(runs[second])
        }
        yield from self._merge_twins()

    def _in_use(self) -> dict[int, Voice]:
        voices = self.voices().items()
        return {slot: voice for slot, voice in voices if self.timeline.successor(slot) == slot}

    def _merge_twins(self) -> Calls[None]:
        """A slot founded on a poor second of speech may turn out to be an older one."""
        for (older, first), (younger, second) in combinations(self._in_use().items(), 2):
            if _fit(first, second) > _TWINS and {older, younger} not in self._heard_together:
                self.timeline.merge(younger, older)
                yield from self._profiles[older].absorb(self._models, self._profiles[younger])
                return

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

    def _merits(self, run: Run, heard: Voice | None) -> dict[Slot, float]:
        """By how much the run is more like each slot than a stranger would be."""
        before = leader(self.timeline.shares(run.start_s - 2, run.start_s))
        merits: dict[Slot, float] = {None: 0}
        for slot, voice in self._in_use().items():
            fit = _fit(heard, voice) if heard else -2 * _RECENT_SPEAKER
            merits[slot] = fit + _RECENT_SPEAKER * (slot == before)
        return merits

    def _learn(
        self, segmented: Segmented, run: Run, slot: Slot, heard: Voice, is_over: bool
    ) -> Calls[Slot]:
        """Gives the run's slot, which may be a new one."""
        if slot is None:
            if not self._may_found(heard):
                return None
            slot = next(self._numbers)
            self._profiles[slot] = Profile(segmented.clean_speech(run), heard.centroid, run.end_s)
            return slot
        profile = self._profiles[slot]
        fresh = segmented.clean_speech(run, profile.learned_until_s)
        enough_s = SHORTEST_VOICE_S if is_over else _LEARNED_S
        is_clear = heard.seconds >= _LEARNED_S and _fit(heard, profile.voice) > 0
        if is_clear and len(fresh) >= enough_s * SAMPLE_RATE:
            yield from profile.learn(self._models, fresh, heard.centroid, run.end_s)
        return slot

    def _may_found(self, heard: Voice) -> bool:
        """Never like a slot, even one that overlap denied it: the segmentation errs too."""
        nearest = max((_fit(heard, voice) for voice in self._in_use().values()), default=-1)
        is_stranger = nearest < (0 if heard.seconds >= _JUDGED_S - _OPEN_S else -_DOUBT)
        return is_stranger and heard.seconds >= _FOUNDING_S and len(self._in_use()) < MOST_SLOTS


def _fit(heard: Voice, voice: Voice) -> float:
    """Short speech is less like its own speaker, so less is asked of it."""
    sureness = prod(
        seconds / (seconds + _HALF_SURE_S) for seconds in (heard.seconds, voice.seconds)
    )
    return float(heard.centroid @ voice.centroid) - _STRANGER - _SAME_PERSON * sureness
