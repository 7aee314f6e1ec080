"""Labels and names in what `sst translate` writes."""

import numpy as np
import pytest

from sst.cli.main import main
from tests.diar.people import ADA, BEN, INTRODUCTION, models_folder


@pytest.mark.parametrize("form", ["text", "rttm"])
def test_labels_and_names_are_written(form, tmp_path, speak, write_wav):
    (voices := tmp_path / "[voices]").mkdir()
    write_wav(voices / "Ben Ng.wav", speak(INTRODUCTION, BEN))
    talk = np.concatenate([speak(INTRODUCTION, voice) for voice in (ADA, BEN)])
    files = write_wav(tmp_path / "our talk.wav", talk), "-o", (out := tmp_path / "out")
    options = "--voices", voices, "--speaker-models", models_folder(), "--format", form
    assert main(["translate", "--from", "en", *map(str, (*files, *options))]) == 0
    first, *_, last = out.read_text().splitlines()
    if form == "text":
        assert first.startswith("Speaker01: ")
        assert last.startswith("Ben Ng: ")
    else:
        assert first.split()[:3] == ["SPEAKER", "our_talk", "1"]
        assert [row.split()[7] for row in (first, last)] == ["Speaker01", "Ben_Ng"]
