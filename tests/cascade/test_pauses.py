"""A talk with long interludes of silence, noise and music."""

import re

import numpy as np
import pytest

import sst
from sst.audio import SAMPLE_RATE
from sst.captions.lines import lines_of

SAID = (
    ("We are going to the hospital.", "Krankenhaus"),
    ("The children are in the garden.", "Garten"),
    ("They are talking about the future.", "Zukunft"),
    ("My brother likes the weather.", "Wetter"),
)


def music(seconds):
    """Plucked chords."""
    t = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    roots = np.random.default_rng(0).choice([196, 220, 262, 294, 330], 2 * seconds)
    partials = np.outer([1, 1.25, 1.5], [1, 2, 3]).reshape(-1, 1)
    chords = [(np.sin(2 * np.pi * root * partials * t) / partials).sum(0) for root in roots]
    return 0.08 * (np.array(chords) * np.exp(-4 * t)).ravel()


def words(text):
    return re.findall(r"\w+", text.lower())


@pytest.fixture(scope="module")
def heard(pipeline, speak):
    """The events, and when each sentence was spoken. The last is cut short by the end."""
    noise = 0.05 * np.random.default_rng(0).standard_normal(3 * SAMPLE_RATE + 77)
    interludes = np.zeros(30 * SAMPLE_RATE + 123), noise, music(6), np.zeros(0)
    pieces, spans = [], []
    for (text, _), interlude in zip(SAID, interludes, strict=True):
        start, speech = sum(map(len, pieces)), speak(text, pause_s=0)
        spans.append((start / SAMPLE_RATE, (start + len(speech)) / SAMPLE_RATE))
        pieces += speech, interlude
    return list(pipeline.run(np.concatenate(pieces))), spans


@pytest.mark.behaviour(1)
def test_an_interlude_adds_no_word_and_repeats_none(heard):
    assert [words(line.source) for line in lines_of(heard[0])] == [words(x) for x, _ in SAID]


@pytest.mark.behaviour(6)
@pytest.mark.behaviour(14)
def test_each_line_is_translated_to_its_last_word_without_waiting_for_the_next(heard):
    events, spans = heard
    for line, ((_, last_word), (_, end_s)) in enumerate(zip(SAID, spans, strict=True), 1):
        pieces = [e for e in events if isinstance(e, sst.Target) and e.line == line]
        assert last_word in "".join(piece.text for piece in pieces)
        assert {piece.lang for piece in pieces} == {"de"}
        assert next(piece for piece in pieces if last_word in piece.text).audio_s < end_s + 1.5
        assert pieces[-1].audio_s < end_s + 2.5  # a doubtful full stop waits for a next word


@pytest.mark.behaviour(16)
def test_times_stay_on_the_audio_clock(heard):
    events, spans = heard
    ends = [event for event in events if isinstance(event, sst.LineEnd)]
    starts_s, ends_s = zip(*spans, strict=True)
    assert [end.start_s for end in ends] == pytest.approx(starts_s, abs=0.4)
    assert [end.end_s for end in ends] == pytest.approx(ends_s, abs=0.6)  # a last word's is early
    assert events[-1].audio_s == pytest.approx(spans[-1][1], abs=0.001)


@pytest.mark.behaviour(2)
def test_a_chant_does_not_run_on_or_spoil_the_next_line(engines, speak, text_of):
    chant, (after, _) = speak("Thank you, " * 7, pause_s=0.3), SAID[1]
    audio = np.concatenate([chant, speak(after, pause_s=0)])
    written = words(text_of(sst.Pipeline("en", engines=engines).run(audio)))
    assert 3 <= written.count("thank") <= 7
    assert written[-6:] == words(after)
