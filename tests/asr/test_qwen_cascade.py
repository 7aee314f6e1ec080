"""A tiny model, overfitted by `sst train asr`, behind the whole cascade and the server."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sst
from sst.asr.qwen.recogniser import QwenRecogniser
from sst.cascade.engines import asr_settings
from sst.models.mel import HOP
from sst.runtime.calls import complete
from sst.train.asr.clips import Clip
from sst.train.qwen.labelling import stability
from tests.asr.scripted import Scripted, transcribing, utter
from tests.server.conftest import _serving

R2T2 = "netease-youdao/Confucius4-R2T2"


@pytest.fixture(scope="module")
def pipeline_for(trained, engines):
    def make(language, targets=(), **values):
        settings = sst.load_settings(None, {**trained.settings, **values})
        return sst.Pipeline(language, targets, settings=settings, engines=engines)

    return make


def text_of(events, kind="source"):
    return "".join(event.text for event in events if event.type == kind)


@pytest.mark.behaviour(12)
@pytest.mark.parametrize("number", range(4))
def test_each_transcript_is_streamed(trained, pipeline_for, number):
    language, text, samples = trained.clips[number]
    events = list(pipeline_for(language).run(np.pad(samples, (8000, 24000))))
    words = [event for event in events if event.type == "source"]
    assert text_of(events) == text
    assert [event.reason for event in events if event.type == "line.end"] == ["sentence"]
    assert "warning" not in {event.type for event in events}
    spoken_s, times = len(samples) / 16000, [word.audio_s - 0.5 for word in words]
    assert len(set(times)) >= 4
    assert times[0] < 0.6 * spoken_s, "it waited for the end"
    assert times[len(times) * 2 // 3] > 0.6 * spoken_s, "it recited from memory"


def test_english_is_translated_and_the_end_of_a_file_loses_nothing(trained, pipeline_for):
    _, text, samples = trained.clips[0]
    events = list(pipeline_for("en", ["de"]).run(samples[:-4800]))
    assert text_of(events) == text
    assert "Wetter" in text_of(events, "target")


def test_the_language_is_detected(trained, pipeline_for):
    _, text, samples = trained.clips[2]
    assert text_of(pipeline_for("en", **{"asr.detect_language": True}).run(samples)) == text


def test_every_cached_step_is_the_uncached_one_across_a_roll(trained, engines, monkeypatch):
    # On so much more audio than it knows, the model loops, and the guard would cut in first.
    monkeypatch.setattr("sst.asr.qwen.stream.is_repeating", lambda said: False)
    settings = sst.load_settings(None, {**trained.settings, "asr.step_ms": 480}).asr
    engine, gaps = engines.recogniser(settings, "en"), []

    class Compared:
        description = ""

        def listen(self, context):
            self.cached = engine.backend.listen(context)
            return self

        def hear(self, samples):
            self.pair = self.cached.hear(samples), samples
            return self

        def predict(self, tokens, guess):
            decoder, samples = self.pair
            cached = yield from decoder.predict(tokens, guess)
            fresh = yield from engine.backend.listen("").hear(samples).predict(tokens, guess)
            rows = np.log([[x.probs + 1e-9 for x in both] for both in (cached, fresh)])
            gaps.append((len(samples), np.abs(rows[0] - rows[1]).max()))
            return cached

    compared = QwenRecogniser(engine.tokens, Compared(), "compared", True)
    recognition = compared.recognition("en", asr_settings(settings, engine, "en", "balanced")[0], 0)
    recognition.add(np.resize(np.concatenate([x for *_, x in trained.clips]), 18 * 16000))
    assert complete(recognition.flush())
    lengths = [length for length, _ in gaps]
    assert lengths[-1] < 11 * 16000 < 15 * 16000 < max(lengths), "it should have rolled"
    print(f"{len(gaps)} passes, largest gap in log-probability {max(x for _, x in gaps):.1e}")
    assert max(gap for _, gap in gaps) < 1e-3


def test_the_servers_sessions_share_passes_and_get_their_own_words(
    trained, engines, tmp_path, batch_sizes
):
    settings = sst.load_settings(None, trained.settings)
    backend = engines.recogniser(settings.asr, "en").backend
    with _serving(tmp_path, engines, workers=1, **trained.settings) as api:

        def talk(clip):
            room = api.create(source=clip[0], targets=[])
            room.send((clip[2] * 32767).astype("<i2").tobytes())
            room.end()
            return [{**event, "wall_s": 0} for event in room.events("source")]

        alone = [talk(clip) for clip in trained.clips]
        sizes = batch_sizes(backend)
        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(talk, trained.clips)) == alone
    assert ["".join(x["text"] for x in said) for said in alone] == [x[1] for x in trained.clips]
    assert max(sizes) > 1


def test_r2t2_is_known_by_its_hub_name_and_not_by_a_folders(tiny, tmp_path, engines, monkeypatch):
    def prepared(model, **values):
        settings = sst.load_settings(None, {"asr.model": str(model), **values})
        asr, _ = asr_settings(
            settings.asr, engines.recogniser(settings.asr, "en"), "en", "balanced"
        )
        return asr.step_ms, asr.rollback

    assert prepared(tiny) == (2000, 5)
    copy = shutil.copytree(tiny, tmp_path / R2T2)
    assert prepared(copy) == (2000, 5)
    assert prepared(copy, **{"asr.step_ms": 160, "asr.rollback": 1}) == (160, 1)
    monkeypatch.chdir(tmp_path)  # the hub name now finds the copy
    assert prepared(R2T2) == (160, 1)
    assert prepared(R2T2, **{"asr.step_ms": 320}) == (320, 1)


def test_whisper_says_that_it_has_no_hotwords(engines):
    settings = sst.load_settings(None, {"asr.hotwords": "Ada"})
    _, warning = sst.Pipeline("en", settings=settings, engines=engines).session().start()
    assert "asr.hotwords" in warning.message


def test_a_word_is_labelled_stable_once_it_has_ended_and_the_teacher_agrees(trained, engines):
    tokens = engines.recogniser(sst.load_settings(None, trained.settings).asr, "en").tokens
    samples, _ = utter([(0.3, 0.1)] * 4)
    right, wrong = (transcribing(["The", x, " is", " nice"]) for x in (" weather", " whether"))

    def answer(heard, written):  # it takes the third word to settle the second
        return (right if heard.seconds >= 1.2 else wrong)(heard, written)

    teacher = QwenRecogniser(tokens, Scripted(tokens, answer), "scripted", False)
    clip = Clip((samples * 32767).astype(np.int16), "en", "", frozenset())
    ended_at = np.array([45, 70, 110, 150])
    found = stability(teacher, clip, tokens.encode("The weather is nice"), ended_at)
    assert (found * HOP / 16000).tolist() == [0.48, 1.28, 1.28, 1.6]
