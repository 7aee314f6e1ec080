import json
import time

import numpy as np

from sst.audio import SAMPLE_RATE
from sst.cascade import Session


def test_realtime_says_when_it_is_behind(command, shared_weights, write_wav, tmp_path, monkeypatch):
    stream, heard = Session.stream, []

    def held_up_once(session, samples, overdue_s):
        if not heard:
            time.sleep(4)
        heard.append(len(samples))
        return stream(session, samples, overdue_s)

    monkeypatch.setattr(Session, "stream", held_up_once)
    silence = write_wav(tmp_path / "silence.wav", np.zeros(4 * SAMPLE_RATE, np.float32))
    result = command("translate", silence, "--from", "en", "--realtime", "--format", "jsonl")
    events = [json.loads(row) for row in result.out.splitlines()]
    assert [event["code"] for event in events if event["type"] == "warning"] == ["behind"]
    assert (result.status, sum(heard)) == (0, 4 * SAMPLE_RATE)
