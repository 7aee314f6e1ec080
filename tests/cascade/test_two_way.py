"""Conversations in English and German."""

import numpy as np
import pytest

import sst
from sst.asr.two_way import TwoWay
from sst.audio import SAMPLE_RATE
from sst.models.choice import NoModelError
from sst.runtime.calls import complete

ENGLISH = "Good morning, and thank you all for coming."


@pytest.fixture(scope="module")
def meeting(engines):
    return sst.Pipeline(between=["en", "de"], engines=engines)


@pytest.fixture(scope="module")
def conversation(speak, german):
    return np.concatenate([speak(ENGLISH, pause_s=1.5), german, speak(ENGLISH)])


@pytest.fixture(scope="module")
def events(meeting, conversation):
    return list(meeting.run(conversation))


def languages(events, kind):
    return {event.line: event.lang for event in events if isinstance(event, kind)}


@pytest.mark.behaviour(15)
def test_each_line_follows_the_speech_and_goes_into_the_other_language(events, check_contract):
    check_contract(events)
    assert (events[0].source, events[0].targets) == (None, ("en", "de"))
    spoken, translated = languages(events, sst.Source), languages(events, sst.Target)
    assert (spoken[1], spoken[2], spoken[len(spoken)]) == ("en", "de", "en")
    assert translated == {line: {"en": "de", "de": "en"}[lang] for line, lang in spoken.items()}
    words = [event for event in events if isinstance(event, sst.Source)]
    assert all(word.lang == spoken[word.line] for word in words)
    assert "etwas" in "".join(word.text for word in words if word.lang == "de").lower()


def test_the_cuts_of_the_audio_change_nothing(meeting, conversation, events):
    session, again = meeting.session(), []
    for piece in np.array_split(conversation, 37):
        again += session.feed(piece)
    again += session.finish()
    timeless = [[event.to_dict() | {"wall_s": 0} for event in run] for run in (events, again)]
    assert timeless[0] == timeless[1]


def test_an_undecided_language_holds_the_words_for_a_second_and_a_half_at_most(engines):
    def undecided(samples, languages):
        looks.append(len(samples))
        return dict.fromkeys(languages, -1.0)
        yield

    def recogniser(origin):
        engine = engines.recogniser(engines.settings.asr, "en")
        return engine.recognition("en", engines.settings.asr, origin)

    looks, lead_in = [], 8 * 512
    recognition = TwoWay({"en": recogniser, "de": recogniser}, undecided).recognition(0)
    recognition.add(np.zeros(lead_in + 512, np.float32))
    for _ in range(100):
        recognition.add(np.zeros(512, np.float32))
        if recognition.is_due:
            complete(recognition.step())
    assert len(looks) == 3
    assert looks[-1] - lead_in <= 1.5 * SAMPLE_RATE


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"between": ["en", "de"], "source": "en"}, "one or the other"),
        ({"between": ["en", "en-GB"]}, "two different"),
        ({}, "name the source language"),
    ],
)
def test_a_bad_choice_of_languages_names_its_cause(engines, arguments, cause):
    with pytest.raises(sst.ConfigError, match=cause):
        sst.Pipeline(engines=engines, **arguments)


def test_a_change_without_a_breath_loses_no_word(meeting, speak, german, check_contract):
    def trimmed(samples):
        loud = np.flatnonzero(np.abs(samples) > 0.02)
        return samples[loud[0] : loud[-1]]

    english = "The train to the airport leaves in ten minutes."
    events = list(meeting.run(np.concatenate([trimmed(speak(english)), trimmed(german)])))
    check_contract(events)
    heard = {"en": "", "de": ""}
    for word in (event for event in events if isinstance(event, sst.Source)):
        heard[word.lang] += word.text
    assert heard["en"].replace("10", "ten").rstrip(".") == english.rstrip(".")
    assert "möchte noch etwas" in heard["de"]


def test_a_meeting_may_have_further_targets(engines, speak):
    settings = sst.load_settings(None, {"mt.models.de-fr": "google-t5/t5-small"})
    meeting = sst.Pipeline(None, ["fr"], between=["en", "de"], settings=settings, engines=engines)
    events = list(meeting.run(speak(ENGLISH)))
    assert events[0].targets == ("en", "de", "fr")
    assert {event.lang for event in events if isinstance(event, sst.Target)} == {"de", "fr"}


def test_a_further_target_without_a_translator_does_not_stop_the_meeting(engines, monkeypatch):
    def without_german_to_french(settings, source, target, choose=engines.choose_translator):
        if (source, target) == ("de", "fr"):
            raise NoModelError("the hub refused it")
        return choose(settings, source, target)

    monkeypatch.setattr(engines, "choose_translator", without_german_to_french)
    opening = sst.Pipeline(None, ["fr"], between=["en", "de"], engines=engines).session().start()
    (warning,) = (e for e in opening if e.type == "warning" and e.code == "untranslated")
    assert "German are not translated into French: the hub refused it" in warning.message
