"""The tiny Qwen3-ASR on a server, which may die in the middle of a talk."""

import numpy as np
import pytest

import sst
from sst.audio.synthesis import write_wav
from sst.runtime.calls import complete
from tests.remote.stand_in import Recognising, merge
from tests.remote.watching import check_whole, codes, lines_of, until_back
from tests.runtime.without_extras import run_without_extras

PAUSE = np.zeros(24_000, np.float32)


@pytest.fixture(scope="module")
def merged(trained, tmp_path_factory):
    return str(merge(trained, tmp_path_factory.mktemp("merged")))


@pytest.fixture
def server(merged, monkeypatch):
    monkeypatch.setattr("sst.cascade.outage._BETWEEN_ATTEMPTS_S", 0.02)
    server = Recognising(merged)
    yield server
    server.kill()


@pytest.fixture
def pipeline_for(trained, engines):
    def make(overrides, language="en"):
        settings = sst.load_settings(None, trained.settings | overrides)
        return sst.Pipeline(language, settings=settings, engines=engines)

    return make


@pytest.fixture(scope="module")
def talk(trained):
    return np.concatenate([PAUSE[:8000], trained.clips[0][2], PAUSE, trained.clips[1][2], PAUSE])


def decisions(events):
    told = (event for event in events if isinstance(event, sst.Source | sst.LineEnd))
    return [{**event.to_dict(), "id": None, "wall_s": None} for event in told]


@pytest.mark.parametrize(("clip", "more"), [(0, {}), (2, {"asr.detect_language": True})])
def test_remote_commits_are_those_made_in_process(trained, server, pipeline_for, clip, more):
    language, text, samples = trained.clips[clip]
    audio = np.concatenate([PAUSE[:8000], samples, PAUSE])
    remote = list(pipeline_for(server.overrides() | more, language).run(audio))
    assert lines_of(remote, sst.Source) == {1: text}
    assert decisions(remote) == decisions(pipeline_for(more, language).run(audio))


def test_the_models_own_template_is_refused_with_the_remedy(server, pipeline_for):
    server.template = None
    with pytest.raises(sst.ModelError, match=r"--chat-template \S+qwen3_asr\.jinja"):
        pipeline_for(server.overrides())


def test_an_outage_changes_no_word_and_no_time(server, pipeline_for, talk):
    pipeline = pipeline_for(server.overrides(retries=0))
    calm, session = list(pipeline.run(talk)), pipeline.session()
    server.dies_after = 7
    events = session.feed(talk[:70_000])
    assert 0 < len(decisions(events)) < 5, "it is to die in the middle of a line"
    assert session.settled_samples < 35_000, "audio that nobody has heard is not acknowledged"
    server.start()
    events += session.feed(talk[70_000:]) + session.finish()
    check_whole(events, "ended")
    assert codes(events) == ["outage", "recovered"]
    assert decisions(events) == decisions(calm)


def test_a_long_outage_skips_the_oldest_audio(trained, server, pipeline_for, talk):
    session = pipeline_for(server.overrides(retries=0, backlog_s=4.2)).session()
    session.stop_waiting()
    server.kill()
    events = session.feed(talk)
    server.start()
    events += until_back(session) + session.finish()
    check_whole(events, "ended")
    assert codes(events) == ["outage", "recovered", "gap"]
    assert list(lines_of(events, sst.Source).values())[-1] == trained.clips[1][1]
    assert events[-1].audio_s == pytest.approx(len(talk) / 16_000, abs=0.001)


def test_a_session_that_ends_during_an_outage_says_why(server, pipeline_for, talk):
    pipeline = pipeline_for(server.overrides(retries=0, wait_s=0.05))
    server.dies_after = 7
    events = list(pipeline.run(talk))
    check_whole(events, "error")
    assert events[-2].reason == "interrupted"
    assert "The recogniser's server is not answering" in events[-1].message


def test_a_server_names_the_language_too(trained, server, engines):
    settings = sst.load_settings(None, trained.settings | server.overrides())
    engine = engines.recogniser(settings.asr, "en")
    for language, _, samples in trained.clips[1:3]:
        scores = complete(engine.identify(samples, ("en", "zh")))
        assert max(scores, key=scores.get) == language


def test_a_client_needs_neither_pytorch_nor_transformers(trained, server, tmp_path):
    _, text, samples = trained.clips[0]
    write_wav(tmp_path / "talk.wav", np.concatenate([PAUSE[:8000], samples, PAUSE]))
    options = [f"--set={key}={x}" for key, x in (trained.settings | server.overrides()).items()]
    done = run_without_extras("translate", tmp_path / "talk.wav", "--from", "en", *options)
    assert text in done.stdout, done.stderr
