"""Both remote back ends against llama.cpp's server. `make test-servers` runs these."""

import os

import numpy as np
import pytest

import sst
from sst.models.hub import fetch_model
from tests.remote.watching import check_whole, codes, lines_of
from tests.servers.conformance import (
    KEY,
    MODEL,
    POLICIES,
    TOLERANCE,
    Process,
    Translators,
    commits,
    report,
)
from tests.servers.gguf_file import write_llama, write_qwen3_asr

PROGRAM = os.environ.get("SST_TEST_LLAMA_SERVER")

pytestmark = pytest.mark.skipif(not PROGRAM, reason="`make test-servers` installs llama.cpp")


def llama(weights, *more):
    options = f"--threads 1 --ctx-size 2048 --parallel 1 --api-key {KEY} --host 127.0.0.1".split()

    def command(port):
        return [PROGRAM, "--model", weights, *options, *more, "--port", str(port)]

    return Process(command, weights.with_suffix(".log"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    write_llama(fetch_model(MODEL), weights := tmp_path_factory.mktemp("llama") / "model.gguf")
    with llama(weights) as server:
        yield server
    weights.unlink()


@pytest.fixture(scope="module")
def translators(server):
    return Translators(server)


def test_delta_is_that_of_the_model_in_process(translators):
    assert report("llama.cpp", translators.differences()) <= TOLERANCE


@pytest.mark.parametrize("policy", POLICIES)
def test_commits_are_those_made_in_process(translators, policy):
    local, remote = translators.commits(policy)
    print(f"\n{policy}: {len(local)} commits, {local}")
    assert len(local) >= 2
    assert remote == local


def test_a_talk_goes_on_when_the_server_is_back(server, translators):
    overrides = server.overrides("mt", MODEL, wait_s=300)
    calm, events = translators.commits("agreement")[0], []
    for event in translators.run(overrides):
        events.append(event)
        if isinstance(event, sst.Target) and len(commits(events)) == 1:
            server.kill()
        if codes([event]) == ["outage"]:
            server.start()
    check_whole(events, "ended")
    assert codes(events) == ["outage", "recovered"]
    assert commits(events) == calm


def test_a_wrong_key_is_named(server, translators):
    with pytest.raises(sst.ModelError, match="refuses our key"):
        translators.run(server.overrides("mt", MODEL, api_key="wrong"))


@pytest.mark.parametrize("clip", [0, 2])
def test_speech_is_recognised_across_a_restart(trained, merged, tmp_path, clip):
    """Its audio encoder gives other probabilities than ours, so only the text is compared."""
    language, text, samples = trained.clips[clip]
    write_qwen3_asr(merged, weights := tmp_path / "model.gguf", encoder := tmp_path / "audio.gguf")
    with llama(weights, "--mmproj", encoder) as server:
        overrides = trained.settings | server.overrides("asr", trained.model)
        settings = sst.load_settings(None, overrides)
        session, events = sst.Pipeline(language, settings=settings).session(), []
        pieces = iter(np.array_split(np.pad(samples, (8000, 24_000)), 40))
        while not lines_of(events, sst.Source):
            events += session.feed(next(pieces))
        server.kill()
        events += session.feed(np.concatenate(list(pieces)))
        server.start()
        events += session.finish()
    check_whole(events, "ended")
    assert codes(events) == ["outage", "recovered"]
    assert lines_of(events, sst.Source) == {1: text}
