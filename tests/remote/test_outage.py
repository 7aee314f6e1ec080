"""A translator's server that dies or hangs in the middle of a talk."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sst
from sst.cli.main import main
from tests.mt.tiny_llm import german
from tests.remote.watching import check_whole, codes, lines_of, until_back
from tests.server.conftest import _serving
from tests.server.programs import PATIENCE_S, wait_until

TALK = ["We have sold the house.", "They have built the boat.", "We have seen the hotel."]
GERMAN = [german(line) for line in TALK]


@pytest.fixture(scope="module")
def talk(speak):
    return speak(" ".join(TALK), pause_s=0.6)


@pytest.fixture
def session_on(llm, engines):
    def session(**remote):
        settings = sst.load_settings(None, llm.overrides(retries=0, **remote))
        return sst.Pipeline("en", ["de"], settings=settings, engines=engines).session()

    return session


@pytest.mark.parametrize("fault", ["dies", "hangs"])
def test_source_words_go_on_and_translations_catch_up(llm, session_on, talk, fault):
    session = session_on(timeout_s=2)
    events, pieces = [], iter(np.array_split(talk, 50))
    while not lines_of(events, sst.Target):
        events += session.feed(next(pieces))
    assert lines_of(events, sst.Target)[1] != GERMAN[0], "it is to fail in the middle of a line"
    llm.kill() if fault == "dies" else llm.thawed.clear()
    during = session.feed(np.concatenate(list(pieces)))
    assert "boat" in lines_of(during, sst.Source)[2]
    assert not lines_of(during, sst.Target)
    llm.start() if fault == "dies" else llm.thawed.set()
    events += during + until_back(session) + session.finish()
    check_whole(events, "ended")
    assert codes(events) == ["outage", "recovered"]
    assert list(lines_of(events, sst.Target).values()) == GERMAN


def test_lines_that_wait_too_long_end_untranslated(llm, session_on, talk):
    session = session_on(backlog_s=3)
    session.stop_waiting()
    llm.kill()
    events = session.feed(talk)
    assert [e.reason for e in events if isinstance(e, sst.LineEnd)] == ["interrupted"]
    llm.start()
    events += until_back(session) + session.finish()
    check_whole(events, "ended")
    assert codes(events) == ["outage", "untranslated", "recovered"]
    assert lines_of(events, sst.Target) == {2: GERMAN[1], 3: GERMAN[2]}


def test_a_file_is_held_back_rather_than_left_untranslated(llm, session_on, talk, monkeypatch):
    session = session_on(backlog_s=60)
    llm.kill()
    waits = []

    def come_back(seconds):
        if not waits:
            llm.start()
        waits.append(seconds)
        return threading.Event().wait(seconds)

    monkeypatch.setattr(session._driver._impatient, "wait", come_back)
    events = session.feed(np.concatenate([talk[:28_000], np.zeros(64 * 16_000, np.float32)]))
    assert codes(events) == ["outage", "recovered"]
    assert lines_of(events, sst.Target) == {1: GERMAN[0]}


def test_a_session_that_waits_holds_up_no_other(llm, engines, talk, tmp_path):
    overrides = llm.overrides(timeout_s=PATIENCE_S) | {"server.workers": 1}
    sentence = (talk[:28_000] * 32767).astype("<i2").tobytes() + bytes(100_000)  # ends any line
    with (
        _serving(tmp_path, engines, **overrides) as api,
        ThreadPoolExecutor(1) as thread,
    ):
        translated, transcribed = api.create(), api.create(targets=[])
        llm.thawed.clear()
        upload = thread.submit(translated.send, sentence)
        wait_until(lambda: llm.held)
        assert transcribed.send(sentence).status_code == 200
        assert "house" in transcribed.words()
        assert llm.held

        llm.kill()
        assert upload.result().status_code == 200
        assert "house" in translated.words()
        llm.start()
        wait_until(lambda: translated.events("line.end"))  # with no more audio to prompt it
        assert translated.words("de") == GERMAN[0].lower().rstrip(".").split()
        assert [event["code"] for event in translated.events("warning")][-2:] == [
            "outage",
            "recovered",
        ]


def test_a_request_that_always_fails_is_skipped(llm):
    settings = sst.load_settings(None, llm.overrides(retries=0) | {"latency": "offline"})
    client, answer = sst.TextTranslator("en", ["de"], settings=settings), llm.complete
    (boat,) = llm.chat.encode(" boat", add_special_tokens=False)
    llm.complete = lambda body: (500, {}) if boat in body["prompt"] else answer(body)
    events = list(client.run(TALK))
    check_whole(events, "ended")
    assert codes(events) == ["outage", "skipped", "recovered"]
    assert lines_of(events, sst.Target) == {1: GERMAN[0], 3: GERMAN[2]}


def test_text_waits_for_the_server(llm):
    client = sst.TextTranslator("en", ["de"], settings=sst.load_settings(None, llm.overrides()))
    llm.dies_after, events = 3, []
    for event in client.run(TALK):
        events.append(event)
        if codes([event]) == ["outage"]:
            llm.start()
    check_whole(events, "ended")
    assert codes(events) == ["outage", "recovered"]
    assert list(lines_of(events, sst.Target).values()) == GERMAN


def test_the_command_ends_with_a_reason_if_the_server_stays_down(
    llm, talk, write_wav, tmp_path, capfd
):
    llm.dies_after = 4
    options = [f"--set={key}={value}" for key, value in llm.overrides(wait_s=0.1).items()]
    audio, log = write_wav(tmp_path / "talk.wav", talk), tmp_path / "events.jsonl"
    command = ["translate", str(audio), "--from", "en", "--to", "de", "--format", "jsonl"]
    assert main([*command, "-o", str(log), *options]) == 2
    assert "The translator's server is not answering" in capfd.readouterr().err
    events = [sst.events.from_dict(json.loads(row)) for row in log.read_text().splitlines()]
    check_whole(events, "error")
    assert len(lines_of(events, sst.Source)) == len(TALK)
    assert llm.url not in log.read_text()
