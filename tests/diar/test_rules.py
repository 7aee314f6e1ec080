"""The rules that need no model: matching, the timeline, changes of speaker and naming."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sst.asr.stream import Word
from sst.cascade.attribution import is_new_speaker, safe_slot
from sst.diar.builtin import match
from sst.diar.models import SpeechRun
from sst.diar.timeline import Timeline, Turn
from sst.diar.tracker import Voice
from sst.diar.voiceprints import Voiceprint, name_of

merit = st.floats(-0.5, 0.5)


def timeline_of(known_s, *turns):
    timeline = Timeline()
    timeline.rewrite(0, known_s, [Turn(*turn) for turn in turns])
    return timeline


@given(st.lists(st.tuples(merit, merit), min_size=2, max_size=3))
def test_voices_that_overlap_never_share_a_slot(fits):
    runs = [SpeechRun(voice, 0.1 * voice, 2) for voice in range(len(fits))]
    slots = match(runs, [{None: 0, 0: first, 1: second} for first, second in fits])
    taken = [slot for slot in slots if slot is not None]
    assert len(set(taken)) == len(taken)


def test_overlap_before_the_judged_part_still_keeps_voices_apart():
    runs = [*SpeechRun(0, 0, 2.1).split(2), *SpeechRun(1, 1.2, 3.8).split(2)]
    assert match(runs, [{0: 0}, {0: 0}, {None: 0}, {None: 0, 0: 0.4}])[-1] is None


def test_a_merged_slot_does_not_end_its_own_line():
    timeline = timeline_of(4, (0, 4, 1))
    timeline.merge(1, 0)
    assert not is_new_speaker(timeline, Word("so we", 0, 2), 1, Word(" go", 2.1, 2.4))


def test_a_doubtful_run_stays_with_the_voice_that_it_continues():
    runs, doubtful = [SpeechRun(0, 0, 2), SpeechRun(0, 2, 3)], {None: 0, 0: 0.05, 1: 0.08}
    assert match(runs, [{0: 0}, doubtful]) == (0, 0)
    assert match(runs, [{0: 0}, doubtful | {1: 0.3}]) == (0, 1)


def test_the_timeline_stays_small_however_long_the_talk():
    timeline = Timeline()
    for second in range(3600):
        timeline.rewrite(second - 1, second, [Turn(second - 2, second, second % 3)])
    assert len(timeline.turns) < 100
    assert sum(timeline.shares(3540, 3599).values()) == 59


def test_a_new_voice_ends_the_line_but_talking_over_it_does_not():
    line, word = Word("so we", 0, 2), Word(" no", 2.1, 2.4)
    assert is_new_speaker(timeline_of(4, (0, 2, 0), (2, 4, 1)), line, 0, word)
    assert is_new_speaker(timeline_of(4, (0, 2, 0), (2, 4, None)), line, None, word)
    assert not is_new_speaker(timeline_of(4, (0, 4, 0), (2, 4, 1)), line, 0, word)


def test_a_label_waits_for_enough_of_one_voice():
    line = Word("so we", 0, 0.8)
    assert safe_slot(timeline_of(0.8, (0, 0.8, 4)), line) is None
    assert safe_slot(timeline_of(2, (0, 0.4, 4), (0.4, 2, 5)), line) is None
    assert safe_slot(timeline_of(2, (0, 2, 4)), line) == 4


def test_a_name_needs_a_settled_slot_a_close_match_and_a_margin():
    def known(name, similarity):
        return Voiceprint(name, "", Voice(np.array([similarity, 0]), 6))

    settled, young = Voice(np.array([1, 0]), 5), Voice(np.array([1, 0]), 2)
    assert name_of(settled, [known("Ada", 0.8), known("Ben", 0.4), known("ada", 0.79)]) == "Ada"
    assert name_of(young, [known("Ada", 0.8)]) is None
    assert name_of(settled, [known("Ada", 0.55)]) is None
    assert name_of(settled, [known("Ada", 0.8), known("Ben", 0.75)]) is None
    assert name_of(settled, []) is None
