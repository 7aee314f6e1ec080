"""A server that dies in mid-speech, and a publisher who resumes from `ack`."""

import re
from contextlib import closing

import pytest

from sst.events import Source
from sst.server.ingest.samples import pcm
from sst.server.sessions.worker import SessionWorker
from sst.server.store.base import SessionRecord
from sst.server.store.sqlite import SqliteStore

TALK = "Last year we built new schools and a large hospital near the river."


def words_across_a_crash(folder, pipeline, audio, cut):
    with closing(SqliteStore(folder)) as store:
        lease = store.create(SessionRecord("room", "", "en", (), "balanced", 0))
        SessionWorker(store, lease, lambda: pipeline, 0).begin(pcm(16_000), 0, audio[:cut])
        ack = store.position("room").ack
        successor = SessionWorker(store, lease, lambda: pipeline, 0)
        successor.begin(pcm(16_000), ack, audio[2 * ack :])
        successor.end("ended")
        assert successor.position.ack == len(audio) // 2
        spoken = (event.text for event in store.events("room") if isinstance(event, Source))
        return re.findall(r"\w+", " ".join(spoken).lower())


@pytest.mark.parametrize("share", [0.4, 0.6, 0.8])
def test_no_word_is_repeated_or_lost(tmp_path, pipeline, speak, share):
    audio = (speak(TALK) * 32767).astype("<i2").tobytes()
    words = words_across_a_crash(tmp_path, pipeline, audio, int(len(audio) * share))
    assert words == re.findall(r"\w+", TALK.lower())
