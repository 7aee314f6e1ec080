"""The client of a model's server: what it asks, and what it does with a bad answer."""

import json

import pytest

import sst
from sst.cli.main import main
from sst.models.llm_tokenizer import LlmTokenizer
from sst.remote.server import ModelServer
from tests.mt import tiny_llm
from tests.runtime.without_extras import run_without_extras

TALK = ["We have sold the house.", "They have built the boat."]
KEY = "sk-very-secret"


def translator(overrides):
    return sst.TextTranslator("en", ["de"], settings=sst.load_settings(None, overrides))


def commits(events):
    return [(e.line, e.read, e.text) for e in events if isinstance(e, sst.Target)]


@pytest.mark.parametrize(
    "policy",
    [{}, {"mt.policy": "wait-k", "mt.k": 2}, {"mt.adapter": "none", "mt.policy": "tau"}],
)
def test_remote_commits_are_those_made_in_process(llm, policy):
    local = commits(translator({"mt.model": llm.model, **policy}).run(TALK))
    assert local
    assert commits(translator(llm.overrides(url=f"{llm.url}/v1/") | policy).run(TALK)) == local


def test_a_passing_failure_is_retried_unseen(llm):
    client = translator(llm.overrides())
    calm = commits(client.run(TALK))
    llm.failures = [503, 429]
    events = list(client.run(TALK))
    assert commits(events) == calm
    assert "outage" not in [getattr(event, "code", None) for event in events]


def test_retries_are_bounded(llm):
    client = translator(llm.overrides(retries=1, wait_s=0))
    llm.failures, llm.requests = [500] * 10, 0
    with pytest.raises(sst.ModelError, match="HTTP 500"):
        list(client.run(TALK))
    assert llm.requests == 2


def test_a_refusal_is_not_retried_and_never_quotes_the_key(llm, monkeypatch):
    monkeypatch.setenv("SST_MT_API_KEY", KEY)
    llm.key = KEY
    client, events = translator(llm.overrides()), []
    llm.failures, llm.requests = [400], 0
    with pytest.raises(sst.ModelError, match=r"HTTP 400.*trouble with Bearer \*\*\*"):
        events.extend(client.run(TALK))
    assert llm.requests == 1
    assert [event.reason for event in events[-2:]] == ["interrupted", "error"]
    assert KEY not in json.dumps([event.to_dict() for event in events])


def test_a_key_in_the_settings_is_sent_but_not_shown(llm):
    llm.key = KEY
    settings = sst.load_settings(None, llm.overrides(api_key=KEY)).with_latency("low")
    assert commits(sst.TextTranslator("en", ["de"], settings=settings).run(TALK[:1]))
    assert KEY not in repr(settings) + settings.model_dump_json()


@pytest.mark.parametrize(
    ("remote", "cause"),
    [
        ({"api_key": f"{KEY}-not"}, "refuses our key: check mt.remote.api_key or SST_MT_API_KEY"),
        ({"api_key": f"{KEY}\nmore"}, "one line of ASCII"),
        ({"api_key": KEY, "model": "other"}, "one of the server's models: served"),
        ({"url": f"http://me:{KEY}@127.0.0.1:1"}, "no password"),
        ({"url": "127.0.0.1"}, "an address such as"),
    ],
)
def test_a_wrong_setting_is_named(llm, remote, cause):
    llm.key = KEY
    with pytest.raises(sst.SstError, match=cause) as raised:
        translator(llm.overrides(**remote))
    assert KEY not in str(raised.value)


def test_another_models_server_is_refused(llm, tmp_path):
    tiny_llm.build(tmp_path)
    path = tmp_path / "tokenizer.json"
    tokenizer = json.loads(path.read_text("utf-8"))
    ids = tokenizer["model"]["vocab"]
    ids["."], ids[","] = ids[","], ids["."]
    path.write_text(json.dumps(tokenizer))
    with pytest.raises(sst.ModelError, match="its tokens differ"):
        translator(llm.overrides() | {"mt.model": str(tmp_path)})


@pytest.mark.parametrize("choices", [[], [{"logprobs": None}], [{"logprobs": {"tokens": ["Hi"]}}]])
def test_another_kind_of_server_is_refused(llm, choices):
    llm.complete = lambda body: (200, {"choices": choices})
    with pytest.raises(sst.ModelError, match="does not answer as vLLM"):
        translator(llm.overrides())


def test_a_server_that_is_not_there_is_named(llm, tmp_path, capsys, caplog):
    llm.kill()
    (tmp_path / "talk.txt").write_text(TALK[0])
    options = [f"--set={key}={value}" for key, value in llm.overrides(retries=0).items()]
    command = ["translate-text", str(tmp_path / "talk.txt"), "--from", "en", "--to", "de"]
    assert main([*command, *options]) == 2
    error = capsys.readouterr().err.splitlines()[-1]
    assert "the server at mt.remote.url is not answering" in error
    assert (llm.url in error, llm.url in caplog.text) == (False, True)


def test_vllm_is_sent_only_the_first_few_stop_tokens(llm):
    sent, answer = [], llm.complete
    llm.complete = lambda body: sent.append(body["stop_token_ids"]) or answer(body)
    settings = sst.load_settings(None, llm.overrides()).mt.remote
    ModelServer(settings, "mt", LlmTokenizer(llm.model), 300, range(300)).check([5])
    assert sent == [list(range(32))]


def test_a_client_needs_neither_pytorch_nor_transformers(llm, tmp_path):
    (tmp_path / "talk.txt").write_text(TALK[0])
    command = ["translate-text", tmp_path / "talk.txt", "--from", "en", "--to", "de"]
    done = run_without_extras(*command, *(f"--set={k}={x}" for k, x in llm.overrides().items()))
    assert "Wir haben das Haus verkauft." in done.stdout, done.stderr
