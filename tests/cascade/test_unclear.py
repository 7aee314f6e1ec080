"""Speech that gives no words is marked by a warning, once."""

import numpy as np
import pytest

import sst
from sst.asr.stream import Word
from sst.audio import SAMPLE_RATE
from sst.cascade.unclear import UnclearSpeech


def voiced(watch, start_s, end_s):
    warnings = []
    for now_s in np.arange(start_s, end_s, 0.032):
        watch.hear(now_s)
        warnings += watch.after_step(now_s)
    return warnings


@pytest.mark.parametrize(("second_word_s", "count"), [(2.5, 0), (3.5, 1)])
def test_a_hole_between_two_words(second_word_s, count):
    watch = UnclearSpeech()
    assert voiced(watch, 0, 4) == []
    words = [Word("Yes", 0, 1), Word(" no", second_word_s, 4)]
    assert len([*watch.before(words), *watch.pause(5)]) == count


@pytest.mark.parametrize(("length_s", "count"), [(0.4, 0), (1.5, 1), (100, 1)])
def test_speech_with_no_word_at_all(length_s, count):
    watch = UnclearSpeech()
    warnings = [*voiced(watch, 62, 62 + length_s), *watch.pause(63 + length_s)]
    assert ["at 1:02" in warning.message for warning in warnings] == [True] * count


def test_a_crowd_gets_a_warning_and_no_text(engines, speak, talk, said):
    backwards = " ".join(reversed(said.split()))
    voices = [talk, *(speak(backwards, voice) for voice in sst.audio.synthesis.VOICES[:2])] * 3
    length, rng = 6 * SAMPLE_RATE, np.random.default_rng(0)
    crowd = sum(np.roll(voice, rng.integers(len(voice)))[:length] for voice in voices)
    events = list(sst.Pipeline("en", engines=engines).run(crowd * 0.5 / np.abs(crowd).max()))
    assert [event.text for event in events if event.type == "source"] == []
    assert [event.code for event in events if event.type == "warning"] == ["unclear"]


def test_words_that_wait_for_the_end_are_not_unclear(engines, talk):
    settings = sst.load_settings(None, {"latency": "offline"})
    events = sst.Pipeline("en", settings=settings, engines=engines).run(np.tile(talk, 2))
    assert [event.code for event in events if event.type == "warning"] == []
