"""Enrolling voices, and keeping them."""

import json
from dataclasses import replace

import numpy as np
import pytest

import sst
from sst.audio import SAMPLE_RATE
from sst.diar.registry import Registry
from sst.diar.voiceprints import name_of, voiceprint_of
from tests.diar.people import ADA, BEN, INTRODUCTION


@pytest.fixture(scope="module")
def ben(speak, models):
    return voiceprint_of(" Ben \n", speak(INTRODUCTION, BEN), models)


def test_three_seconds_of_speech_are_enough_and_less_is_refused(speak, models, ben):
    speech = speak(INTRODUCTION, BEN)[SAMPLE_RATE:]
    brief = voiceprint_of("Ben", speech[: 3 * SAMPLE_RATE], models)
    assert brief.voice.centroid @ ben.voice.centroid > 0.7
    padded = np.pad(speech[: 2 * SAMPLE_RATE], 2 * SAMPLE_RATE)
    bursts = np.pad(speech[: 4 * 6400].reshape(4, -1), ((0, 0), (0, SAMPLE_RATE))).ravel()
    noise = np.random.default_rng(0).normal(0, 0.1, 5 * SAMPLE_RATE).astype(np.float32)
    for samples in (speech[: 5 * SAMPLE_RATE // 2], padded, bursts, noise, speech[:0]):
        with pytest.raises(sst.InputError, match=r"holds [0-2]\.\d s of speech, and at least 3"):
            voiceprint_of("Ben", samples, models)


@pytest.mark.parametrize("kind", ["buzz", "hiss"])
def test_noise_with_the_rhythm_of_speech_cannot_be_enrolled(models, kind):
    time = np.arange(10 * SAMPLE_RATE) / SAMPLE_RATE
    buzz = np.cumsum(220 + 44 * np.sin(2 * np.pi * 1.3 * time)) / SAMPLE_RATE % 1 - 0.5
    sound = 0.3 * buzz if kind == "buzz" else np.random.default_rng(0).normal(0, 0.1, len(time))
    with pytest.raises(sst.InputError, match=r"holds 0\.0 s of speech"):
        voiceprint_of("Ben", (sound * (1 + np.sin(8 * np.pi * time))).astype(np.float32), models)


def test_a_voice_is_kept_privately_replaced_and_erased(tmp_path, ben):
    Registry(tmp_path).add(replace(ben, name="BEN"))
    stored = Registry(tmp_path).add(ben)
    (path,) = tmp_path.iterdir()
    assert path.stat().st_mode & 0o077 == 0
    registry = Registry(tmp_path)
    (found,) = registry.all()
    assert found.print.name == "Ben"
    np.testing.assert_array_equal(found.print.voice.centroid, ben.voice.centroid)
    assert not registry.delete("../" + stored.id)
    assert registry.delete(stored.id)
    assert not list(tmp_path.iterdir())


def test_a_recording_of_two_people_enrols_the_one_who_speaks_most(speak, models, ben):
    ten_s = [np.resize(speak(INTRODUCTION, voice), 10 * SAMPLE_RATE) for voice in (ADA, BEN, ADA)]
    mixed = voiceprint_of("Ada", np.concatenate(ten_s), models)
    assert name_of(ben.voice, [mixed]) is None
    assert mixed.voice.seconds <= 20


def test_a_session_corrects_its_own_voiceprint_and_no_other(tmp_path, ben, labelling, speak):
    Registry(tmp_path).add(replace(ben, name="Eve"))
    session = labelling(registry=str(tmp_path)).session()
    with pytest.raises(sst.InputError):
        session.name_speaker("Speaker01", "Ada")
    assert session.feed(speak(INTRODUCTION, ADA, 1.2))[0].type == "session.start"
    session.name_speaker("Speaker01", "Aad", remember=True)
    session.name_speaker("Speaker01", "Ada", remember=True)
    with pytest.raises(sst.InputError, match="already enrolled"):
        session.name_speaker("Speaker01", "eve", remember=True)
    assert [stored.print.name for stored in Registry(tmp_path).all()] == ["Ada", "Eve"]


def test_a_newer_or_broken_file_is_reported_and_left_out(tmp_path, ben, caplog):
    path = tmp_path / f"{Registry(tmp_path).add(ben).id}.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2}))
    (tmp_path / "notes.json").write_text("{}")
    registry = Registry(tmp_path)
    assert (registry.all(), registry.unreadable) == ([], 2)
    assert "newer version" in caplog.text


def test_a_voice_from_another_model_names_nobody(tmp_path, ben, labelling, speak):
    Registry(tmp_path).add(replace(ben, model="another"))
    events = list(labelling(registry=str(tmp_path)).run(speak(INTRODUCTION, BEN)))
    assert [e.code for e in events if e.type == "warning"] == ["voices"]
    assert "speaker" in {e.type for e in events}
    assert not any("Ben" in event.to_json() for event in events)
