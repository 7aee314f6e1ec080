import json
import threading
from functools import partial

import numpy as np

from sst.audio import SAMPLE_RATE
from sst.cascade import Session
from sst.cli import audio_input


def test_realtime_says_when_it_is_behind(command, shared_weights, write_wav, tmp_path, monkeypatch):
    stream, heard, now = Session.stream, [], [0.0]
    began, all_spoken = threading.Event(), threading.Event()

    def sleep(seconds):
        if now[0]:
            began.wait()
        now[0] += seconds
        if now[0] > 3.99:
            all_spoken.set()

    def held_up_once(session, samples, overdue_s):
        if not heard:
            began.set()
            all_spoken.wait()
        heard.append(len(samples))
        return stream(session, samples, overdue_s)

    on_our_clock = partial(audio_input.AudioInput, clock=lambda: now[0], sleep=sleep)
    monkeypatch.setattr(audio_input, "AudioInput", on_our_clock)
    monkeypatch.setattr(Session, "stream", held_up_once)
    silence = write_wav(tmp_path / "silence.wav", np.zeros(4 * SAMPLE_RATE, np.float32))
    result = command("translate", silence, "--from", "en", "--realtime", "--format", "jsonl")
    events = [json.loads(row) for row in result.out.splitlines()]
    assert [event["code"] for event in events if event["type"] == "warning"] == ["behind"]
    assert (result.status, sum(heard)) == (0, 4 * SAMPLE_RATE)
