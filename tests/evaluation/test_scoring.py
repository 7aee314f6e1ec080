"""Accents, gaps in a reference, long recordings, and the comparison of two runs."""

import json
import random
import unicodedata
from dataclasses import replace

import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from sst.errors import InputError
from sst.evaluation.datasets import read_reference
from sst.evaluation.log import log_of
from sst.evaluation.metrics import resegment
from sst.evaluation.reference import Reference, Segment
from sst.evaluation.scoring import Analysis, compare, score, worst_segments

WORDS = ["".join(random.Random(n).choices("abcdefghiklmnoprstu", k=6)) for n in range(300)]


def invented(count):
    draw = random.Random(0)
    texts = (" ".join(draw.choices(WORDS, k=10)) for _ in range(count))
    segments = (
        Segment(start=4 * n, end=4 * n + 3, text=text, translations={"de": text})
        for n, text in enumerate(texts)
    )
    return Reference(name="talk", language="en", segments=tuple(segments))


def with_errors(log, share, seed):
    draw = random.Random(seed)
    for event in log:
        if "text" in event:
            words = (
                draw.choice(WORDS) if draw.random() < share else w for w in event["text"].split()
            )
            event["text"] = " ".join(words)
    return log


@pytest.mark.parametrize(("ours", "theirs"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_composed_and_decomposed_accents_are_the_same(events, ours, theirs):
    texts = "Le café est déjà prêt.", "Für Sie wäre das schön."
    source, target = (unicodedata.normalize(theirs, text) for text in texts)
    segment = Segment(end=2, text=source, translations={"de": target})
    source, target = (unicodedata.normalize(ours, text) for text in texts)
    log = events("fr").source(1, source, 2).target(1, target, 2)
    scores = score(log, Reference(name="talk", language="fr", segments=(segment,)))
    assert (scores["wer"], scores["bleu"], scores["chrf"]) == (0, 100, 100)


@pytest.mark.parametrize("blank", range(3))
def test_words_in_a_segment_without_text_are_no_errors(talk, oracle, blank):
    reference = read_reference(talk)
    log, segments = oracle(reference, "de"), list(reference.segments)
    segments[blank] = replace(segments[blank], text=None, words=(), translations={})
    reference = replace(reference, segments=tuple(segments))
    scores = score(log, reference)
    assert (scores["wer"], scores["bleu"]) == (0, 100)
    with pytest.raises(InputError, match="no times"):
        score([event for event in log if event["type"] != "line.end"], reference)


@pytest.mark.parametrize("flaw", ["none", "silent for a third", "shown at the end"])
def test_the_banded_alignment_is_the_full_one(oracle, monkeypatch, flaw):
    reference = invented(120)
    log = with_errors(oracle(reference, "de"), 0.3, seed=1)
    if flaw == "silent for a third":
        log = [event for event in log if not 20 < event.get("line", 0) <= 60]
    elif flaw == "shown at the end":
        log = [event | {"audio_s": 500} for event in log]
    full = resegment.resegment(log_of(log), reference, "de")
    monkeypatch.setattr(resegment, "_ROWS", 50)
    monkeypatch.setattr(resegment, "_REACH", 150)
    banded = resegment.resegment(log_of(log), reference, "de")
    if flaw == "silent for a third":  # there the full one spreads words over what was skipped
        assert banded[80:] == full[80:]
    else:
        assert banded == full


def test_the_aligners_work_grows_linearly(oracle):
    def cells(count):
        reference = invented(count)
        units = log_of(oracle(reference, "de")).units("de")
        rows = [segment for segment in reference.segments for _ in range(10)]
        return sum(map(len, resegment._bands(rows, units)))

    assert cells(4000) < 2.2 * cells(2000)


def test_the_paired_test_agrees_with_sacrebleu(oracle):
    reference = invented(40)
    logs = [
        with_errors(oracle(reference, "de"), *each) for each in ((0.3, 1), (0.26, 2), (0.05, 3))
    ]
    base, close, better = (Analysis(log_of(log), reference) for log in logs)
    systems = [(str(n), [cut.hypothesis for cut in a.cuts]) for n, a in enumerate([base, close])]
    references = [[cut.reference for cut in base.cuts]]
    _, theirs = PairedTest(systems, {"b": BLEU(), "c": CHRF()}, references, "ar", 2000)()
    ours = compare([close], [base])
    for name, (first, second) in (("bleu", theirs["BLEU"]), ("chrf", theirs["chrF2"])):
        assert ours[name].difference == pytest.approx(second.score - first.score, abs=1e-4)
        assert ours[name].p_value == pytest.approx(second.p_value, abs=0.04)
    assert [test.p_value < 0.01 for test in compare([better], [base]).values()] == [True] * 3
    assert [test.p_value for test in compare([base], [base]).values()] == [1] * 3


def test_score_compares_with_a_baseline_and_the_worst_segment_comes_first(
    tmp_path, talk, oracle, command
):
    reference = read_reference(talk)
    good, bad = oracle(reference, "de"), oracle(reference, "de")
    bad[5]["text"] = "Niemand kennt ihn."
    paths = bad.save(tmp_path / "bad.jsonl"), good.save(tmp_path / "good.jsonl")
    _, out, _ = command("score", paths[0], "--reference", talk, "--baseline", paths[1])
    scores = json.loads(out)
    assert scores["comparison"]["bleu"]["baseline"] == 100
    assert scores["comparison"]["bleu"]["difference"] == pytest.approx(scores["bleu"] - 100)
    worst = worst_segments([Analysis(log_of(bad), reference)])[0]
    assert (worst["source"], worst["output"]) == ("Nobody knows the driver.", "Niemand kennt ihn.")


@pytest.mark.parametrize("seed", range(2))
def test_der_in_parts_is_pyannotes_on_the_whole(monkeypatch, seed):
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.metrics.diarization import DiarizationErrorRate

    from sst.evaluation.metrics import speakers

    monkeypatch.setattr(speakers, "_TURNS_IN_A_PART", 2)
    draw, truth, guess = random.Random(seed), Annotation(), Annotation()
    for n in range(100):
        truth[Segment(3 * n, 3 * n + draw.uniform(1, 4)), n] = f"true {n % 3}"
        start = 3 * n + draw.random()
        guess[Segment(start, start + 2), n] = f"guess {draw.choice([n % 3, n % 4])}"
    ours, whole = speakers.compare(truth, guess, 300), Timeline([Segment(0, 300)])
    for name, options in (("der", {}), ("lenient_der", {"collar": 0.5, "skip_overlap": True})):
        theirs = DiarizationErrorRate(**options)(truth, guess, uem=whole)
        assert ours[name].value() == pytest.approx(100 * theirs)
