import shutil

import pytest

from sst.errors import InputError
from sst.evaluation.datasets import read_reference
from sst.evaluation.datasets.folder import Layout, read_dataset
from sst.evaluation.runner import spoken_by


def write(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text, "utf-8")
    return folder


def test_realsi_is_found_from_its_repositorys_root_with_converted_audio(realsi):
    root = realsi.parents[3]
    assert read_dataset(root, "en", []).lacks_audio
    clip = realsi.parents[1] / "audio" / "en2zh-01-demo.wav"
    clip.parent.mkdir()
    clip.touch()
    dataset = read_dataset(root, "en", [])
    [talk] = dataset.references
    assert (talk.audio, talk.segments[1].start, talk.end) == (clip, 5.5, 20)
    assert not dataset.lacks_audio


def test_a_corpus_without_its_audio_is_not_taken_for_text(talk):
    assert not read_dataset(talk.parent, "en", []).lacks_audio


def test_one_unreadable_reference_does_not_hide_the_others(talk):
    write(talk.parent, broken_json='{"segments":\n[')
    shutil.copy(talk, talk.with_name("._talk.json"))
    dataset = read_dataset(talk.parent, "en", [])
    assert [reference.name for reference in dataset.references] == ["talk"]
    assert ["broken.json, line 2" in problem for problem in dataset.unreadable] == [True]


def test_parallel_text_is_selected_by_line(tmp_path):
    write(tmp_path, en_txt="a\nb\nc\nd\ne\n", de_txt="A\r\nB\r\nC\r\nD\r\nE\r\n\r\n")
    [lines] = read_dataset(tmp_path, "en", ["de"], Layout(select=slice(None, None, 2))).references
    assert [s.text + s.translations["de"] for s in lines.segments] == ["aA", "cC", "eE"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"en_txt": "a\nb\nc\n", "de_txt": "A\nB\n"}, r"de.txt, line 3: a sentence is missing"),
        (
            {"de_txt": "A\nB\n", "cuts_yaml": "- {wav: a, offset: 0, duration: 1}\n- {wav: a}\n"},
            r"cuts.yaml, line 2: \[1\].offset is missing",
        ),
        (
            {"de_txt": "A\n", "cuts_yaml": "- wav: a\n- {wav: ]\n"},
            "cuts.yaml, line 2: not valid YAML",
        ),
        (
            {"de_txt": "A\nB\n", "cuts_yaml": "- {wav: a, offset: 0, duration: 1}\n"},
            "has 1 segments, but the references have 2 lines",
        ),
        ({}, "has no references in English"),
    ],
)
def test_a_faulty_data_set_is_explained(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_dataset(write(tmp_path, **files), "en", ["de"])


def test_timed_text_follows_word_times_or_else_an_even_pace(talk, realsi):
    with_words = read_reference(talk).segments[1]
    assert spoken_by(with_words, len("Nobodyknows")) == pytest.approx(6.5)
    without = read_reference(realsi).segments[0]
    assert spoken_by(without, len("Webuildaneuralnetwork.") // 2) == pytest.approx(3)
