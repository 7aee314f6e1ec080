"""Speech in another language than a one-way session's."""

import numpy as np
import pytest

import sst
from sst.asr.stream import Word
from sst.audio import SAMPLE_RATE
from sst.cascade.language import LanguageCheck

GERMAN = (
    "Das müssen wir jetzt ändern, und dafür brauchen wir Ihre Hilfe. "
    "Ich möchte noch etwas dazu sagen. "
)
SURE, ACCENT, ENGLISH = {"en": -7, "de": -0.3}, {"en": -4, "de": -1}, {"en": -1.6, "de": -6}


def checked(seconds, delay_s, verdicts):
    """The seconds at which it looked, and those at which it warned. Two words come a second."""

    def identify(samples, languages):
        looks.append(now_s)
        return verdicts[(len(looks) - 1) % len(verdicts)]
        yield

    check, looks, warned = LanguageCheck("en", identify), [], []
    for now_s in range(1, seconds + 1):
        warned += [now_s for _ in check.hear(np.zeros(SAMPLE_RATE, np.float32))]
        check.note([Word(" so", 0, now_s - delay_s)] * 2, now_s)
    return looks, warned


@pytest.mark.behaviour(15)
def test_german_in_an_english_session_gives_a_warning(engines, espeak, check_contract):
    events = list(sst.Pipeline("en", engines=engines).run(espeak(GERMAN * 3, "de")))
    check_contract(events)
    (warning,) = (event for event in events if event.type == "warning" and event.code != "unclear")
    assert warning.code == "language"
    assert "sounds like German, but this session listens for English" in warning.message


def test_prompt_words_cost_no_look(talk_events):
    assert checked(600, 1, [SURE]) == ([], [])
    assert "warning" not in {event.type for event in talk_events}


def test_a_model_that_cannot_load_ends_the_check_and_not_the_session():
    def identify(samples, languages):
        raise sst.ModelError("the cache is read-only")
        yield

    check, second = LanguageCheck("en", identify), np.zeros(SAMPLE_RATE, np.float32)
    (warning,) = (event for _ in range(200) for event in check.hear(second))
    assert "read-only" in warning.message


def test_it_warns_after_two_sure_looks_and_again_while_it_goes_on():
    assert checked(100, 3, [SURE]) == ([4, 8, 92, 96], [8, 96])


@pytest.mark.parametrize(
    "verdicts",
    [
        [ACCENT],
        [SURE, ENGLISH],
        [{"en": -7, language: -0.3} for language in ("de", "nl", "sv")],
        [{"en": -12, "yo": -6}],
        [{"en": 0}],
    ],
    ids=["an accent", "one odd clip", "no agreement", "noise", "an English-only model"],
)
def test_doubt_gives_no_warning_and_few_looks(verdicts):
    looks, warned = checked(1320, 3, verdicts)
    assert (len(looks), warned) == (1320 // 44, [])
