"""Our figures against those of OmniSTEval's own command and aligner."""

import csv
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from omnisteval import Word, alignment

from sst.evaluation.datasets import read_reference
from sst.evaluation.datasets.folder import Layout, read_dataset
from sst.evaluation.log import unit_pattern
from sst.evaluation.metrics.resegment import align_sequences
from sst.evaluation.scoring import score


def sloppy(events, reference, target):
    """The reference with units dropped and doubled, a little late, in a single line."""
    chance, log = random.Random(1), events(targets=[target])
    for segment in reference.segments:
        units = unit_pattern(target).findall(segment.translations[target])
        for index, unit in enumerate(units, start=1):
            at = round(segment.start + (segment.end - segment.start) * index / len(units) + 0.4, 2)
            for _ in range(chance.choice([0, 1, 1, 1, 1, 2])):
                log.target(1, unit if target == "zh" else f" {unit}", at, wall_s=at + 0.25)
    return log.add("session.end")


def omnisteval(mode, folder, *options):
    program = Path(sys.executable).with_name("omnisteval")
    files = ["--hypothesis_file", "hypothesis.jsonl", "--ref_sentences_file", "references.txt"]
    words = [program, mode, *files, "--output_folder", "out", *options]
    subprocess.run(words, cwd=folder, check=True, capture_output=True)
    with (folder / "out" / "scores.tsv").open() as table:
        return dict(csv.reader(table, delimiter="\t"))


@pytest.mark.parametrize(
    ("data", "target", "options"),
    [
        ("talk", "de", ["--word_level"]),
        ("realsi", "zh", ["--char_level", "--lang", "zh", "--bleu_tokenizer", "zh"]),
    ],
)
def test_long_form_figures_are_the_same(request, tmp_path, events, command, data, target, options):
    path, out = request.getfixturevalue(data), tmp_path / "export"
    log = sloppy(events, read_reference(path), target).save(tmp_path / "log.jsonl")
    ours = json.loads(command("score", log, "--reference", path, "--export", out)[1])
    theirs = omnisteval("longform", out, "--speech_segmentation", "segments.yaml", *options)
    assert 0 < ours["bleu"] < 100
    for name in ("BLEU", "chrF"):
        assert ours[name.lower()] == pytest.approx(float(theirs[name]), abs=1e-4)
    for name in ("AL", "LAAL", "YAAL"):
        for prefix, clock in (("", "CU"), ("wall_", "CA")):
            expected = float(theirs[f"Long{name} ({clock})"])
            assert 1000 * ours[f"{prefix}long_{name.lower()}_s"] == pytest.approx(
                expected, abs=1e-3
            )


def test_short_form_figures_are_the_same(tmp_path, events, command):
    log = events()
    for line, words in enumerate(["Der Zug fährt heute ab", "Wir warten hier"], start=1):
        log.source(line, "a b c d", read=4)
        for read, word in enumerate(words.split(), start=line):
            log.target(line, f" {word}", read=min(read, 4))
    german, out = tmp_path / "de.txt", tmp_path / "export"
    german.write_text("Der Zug fährt heute\nWir warten hier auf dich\n", "utf-8")
    path = log.save(tmp_path / "log.jsonl")
    ours = json.loads(command("score", path, "--reference", german, "--export", out)[1])
    theirs = omnisteval("shortform", out, "--word_level")
    for name in ("BLEU", "chrF", "AL (CU)", "LAAL (CU)", "YAAL (CU)"):
        assert ours[name.split()[0].lower()] == pytest.approx(float(theirs[name]), abs=1e-4)


def test_an_export_reads_back_as_a_data_set(tmp_path, talk, events, command):
    reference, out = read_reference(talk), tmp_path / "export"
    log = sloppy(events, reference, "de")
    command("score", log.save(tmp_path / "log.jsonl"), "--reference", talk, "--export", out)
    layout = Layout(transcripts=out / "sources.txt", translations=out / "references.txt")
    [again] = read_dataset(out, "en", ["de"], layout).references
    assert dict(score(log, again)) == dict(score(log, reference))


UNITS = st.lists(st.sampled_from(["a", "b", "ab", "abc", "cd", "d.", ".", ",", "。"]), max_size=12)


@given(UNITS, UNITS, st.booleans())
def test_the_fast_aligner_makes_the_same_choices(reference, hypothesis, char_level):
    sides = list(map(Word, reference)), list(map(Word, hypothesis))
    ours, theirs = (
        align_sequences(*sides, char_level),
        alignment.align_sequences(*sides, char_level),
    )
    assert [list(map(id, side)) for side in ours] == [list(map(id, side)) for side in theirs]
