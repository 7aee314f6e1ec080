import pytest

from sst.evaluation.datasets import read_reference
from sst.evaluation.reference import Reference, Segment
from sst.evaluation.scoring import score

FOUR_WORDS = "eins zwei drei vier"


def timed(*segments):
    parts = (Segment(start=a, end=b, translations={"de": text}) for a, b, text in segments)
    return Reference(name="talk", language="en", segments=tuple(parts))


@pytest.mark.parametrize(
    ("words", "delays", "al", "laal", "long_yaal"),
    [
        ("eins zwei zwei drei vier", [1, 2, 3, 4, 5], 1.0, 1.3, 1.4),
        ("eins vier", [4.5, 5], 4.5, 4.5, 4.25),
    ],
)
def test_long_form_vectors(events, words, delays, al, laal, long_yaal):
    log = events()
    for word, delay in zip(words.split(), delays, strict=True):
        log.target(1, f" {word}", delay)
    scores = score(log, timed((0, 4, FOUR_WORDS), (9, 10, "pluto")))
    found = scores["long_al_s"], scores["long_laal_s"], scores["long_yaal_s"]
    assert found == pytest.approx((al, laal, long_yaal))
    assert scores["empty_segments"] == 1


@pytest.mark.parametrize(
    ("delays", "expected"),
    [
        ([1000, 2000, 3000, 4000, 5000], {"al": 1000, "laal": 1300, "yaal": 1200}),
        ([4500, 5000], {"al": 4500, "laal": 4500}),
    ],
)
def test_short_form_vectors(events, delays, expected):
    log = events().source(1, "one", read=4000)
    for delay in delays:
        log.target(1, " Wort", read=delay)
    scores = score(log, timed((0, 0, FOUR_WORDS)))
    assert {name: scores[name] for name in ("al", "laal", "yaal") if name in scores} == expected


def test_realsi_references_at_each_segments_end_are_perfect_and_a_segment_late(realsi, oracle):
    reference = read_reference(realsi)
    scores = score(oracle(reference, "zh"), reference)
    assert (scores["bleu"], scores["chrf"], scores["term_recall"]) == (100, 100, 100)
    assert scores["long_laal_s"] == pytest.approx((4 + 6 + 8) / 3)
    assert scores["first_word_lag_s"] == 5
    assert "tok:zh" in scores.to_dict()["signature"]


def test_source_lag_counts_correct_words_and_not_their_late_punctuation(talk, events):
    reference, log = read_reference(talk), events(targets=[])
    for line, segment in enumerate(reference.segments, start=1):
        for word in segment.words:
            text, lag = (" blue", 0.9) if word.text == "red" else (f" {word.text}", 0.5)
            log.source(line, text.rstrip("."), word.end + lag)
        log.source(line, ".", segment.end + 0.95)
    scores = score(log, reference)
    for name in ("source_lag_s", "source_lag_median_s", "source_lag_p90_s"):
        assert scores[name] == pytest.approx(0.5)


@pytest.mark.parametrize(("wall_s", "lag"), [(4.75, 4.75), (0.2, None)])
def test_wall_clock_lag_needs_audio_at_the_pace_of_speech(events, wall_s, lag):
    scores = score(events().target(1, FOUR_WORDS, 4, wall_s=wall_s), timed((0, 4, FOUR_WORDS)))
    assert (scores["long_laal_s"], scores.get("wall_long_laal_s")) == (4, lag)


def test_a_word_is_shown_when_its_last_character_is(events):
    log = events().target(1, "ei", 1).target(1, "ns", 3)
    assert score(log, timed((0, 4, "eins")))["long_laal_s"] == 3


def test_words_aligned_to_a_later_segment_are_counted(events):
    log = events().target(1, f"{FOUR_WORDS} pluto", 4)
    assert score(log, timed((0, 4, FOUR_WORDS), (9, 10, "pluto")))["early_units"] == 1


def test_lag_without_a_reference_translation(talk, events):
    log = events(targets=["fr"]).source(1, "The", 1).target(1, "Le", 1.5).source(1, " train", 4)
    log.target(1, " train", 4.5).add("line.end", line=1, start_s=0.5, end_s=4.5)
    scores = score(log, read_reference(talk))
    assert scores["line_laal_s"] == pytest.approx((1 + 2) / 2)
    assert scores["simultaneous_share"] == 50
    assert "bleu" not in scores
    assert any("no reference in French" in note for note in scores.notes)
