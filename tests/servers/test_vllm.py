"""Both remote back ends against one vLLM engine on the CPU. `make test-vllm` runs these."""

import os

import numpy as np
import pytest

import sst
from sst.cascade import Engines
from tests.remote.watching import lines_of
from tests.servers.conformance import (
    KEY,
    MODEL,
    POLICIES,
    TOLERANCE,
    Process,
    Translators,
    differences,
    report,
)

PYTHON = os.environ.get("SST_TEST_VLLM_PYTHON")
# It reports nothing, and its own processes talk to each other on loopback.
ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_API_KEY": KEY,
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "OMP_NUM_THREADS": "1",
    "PYTHONDONTWRITEBYTECODE": "",  # each of its three processes would compile it anew
}
OPTIONS = (
    "--host 127.0.0.1 --enforce-eager --dtype float32 --max-model-len 1024 --max-num-seqs 2 "
    "--generation-config vllm"
)

pytestmark = pytest.mark.skipif(not PYTHON, reason="`make test-vllm` installs vLLM")


def vllm(model, log, *more):
    def command(port):
        entry = [PYTHON, "-m", "vllm.entrypoints.launchers.api_server.entry"]
        return [*entry, "--model", model, *OPTIONS.split(), *more, "--port", str(port)]

    return Process(command, log, **ENVIRONMENT)


class TestRecognition:
    @pytest.fixture(scope="class")
    @staticmethod
    def sides(trained, merged, tmp_path_factory):
        """The overrides for the model in process, and for the same weights on the server."""
        from sst.asr.qwen.remote import TEMPLATE

        template = "--chat-template", TEMPLATE, "--chat-template-content-format", "openai"
        with vllm(merged, tmp_path_factory.mktemp("vllm") / "log", *template) as server:
            yield trained.settings, trained.settings | server.overrides("asr", trained.model)

    def test_delta_is_that_of_the_model_in_process(self, trained, sides):
        from sst.asr.qwen.tokens import transcribing

        engines, found = Engines(), []
        both = [engines.recogniser(sst.load_settings(None, side).asr) for side in sides]
        tokens = both[0].tokens
        for number, (language, _, samples) in enumerate(trained.clips):
            for length in (5120, 12_800, 20_480, len(samples)):
                listeners = [side.backend.listen("Beijing" * (number % 2)) for side in both]
                heard = [listener.hear(samples[:length]) for listener in listeners]
                decoders = [transcribing(decoder, tokens, language) for decoder in heard]
                found += differences(*decoders, tokens.vocabulary(language), forced=number + 1)
        assert report("vLLM, tiny Qwen3-ASR", found) <= TOLERANCE

    @pytest.mark.parametrize("clip", range(4))
    def test_commits_are_those_made_in_process(self, trained, sides, clip):
        language, text, samples = trained.clips[clip]
        more, runs = {"asr.detect_language": clip % 2 == 1}, []
        for side in sides:
            pipeline = sst.Pipeline(language, settings=sst.load_settings(None, side | more))
            runs.append(list(pipeline.run(np.pad(samples, (8000, 24_000)))))
        local, remote = (
            [(e.audio_s, e.text) for e in events if isinstance(e, sst.Source)] for events in runs
        )
        print(f"\n{len(local)} commits")
        assert lines_of(runs[1], sst.Source) == {1: text}
        assert remote == local


class TestTranslation:
    @pytest.fixture(scope="class")
    @staticmethod
    def translators(tmp_path_factory):
        from sst.models.hub import fetch_model

        with vllm(fetch_model(MODEL), tmp_path_factory.mktemp("vllm") / "log") as server:
            yield Translators(server)

    def test_delta_is_that_of_the_model_in_process(self, translators):
        assert report("vLLM, SmolLM2", translators.differences()) <= TOLERANCE

    @pytest.mark.parametrize("policy", POLICIES)
    def test_commits_are_those_made_in_process(self, translators, policy):
        local, remote = translators.commits(policy)
        print(f"\n{policy}: {len(local)} commits")
        assert len(local) >= 2
        assert remote == local
