"""What a live session makes of its publishers' pace and backlog."""

import asyncio
from contextlib import closing
from types import SimpleNamespace

from sst.audio.arrivals import Arrivals
from sst.server import live
from sst.server.audio.encoding import pcm
from sst.server.audio.inbox import QUIET_S, Inbox
from sst.server.recorder import Recorder
from sst.server.scheduler import Scheduler

PCM, SECOND = pcm(16_000), bytes(32_000)


async def open_stream(*pieces):
    for piece in pieces:
        yield piece
    await asyncio.Event().wait()


def test_a_publisher_who_has_gone_quiet_is_not_behind():
    async def states():
        session = live.LiveSession(SimpleNamespace(is_behind=True), None)
        async with Inbox(open_stream(SECOND)) as inbox:
            session._publishers[inbox,] = PCM
            await inbox.read(2)
            inbox.last_arrival -= QUIET_S
            waiting = session.state
            await inbox.read(len(SECOND))
            return waiting, session.state, session.is_speaking

    assert asyncio.run(states()) == ("behind", None, False)


def test_a_pause_comes_after_the_audio_that_was_decoded_ahead():
    heard = []
    recorder = SimpleNamespace(is_waiting=False, wanted_s=0, pause=lambda: heard.append("pause"))
    recorder.begin = recorder.feed = lambda *_: heard.append("audio")

    async def talk(scheduler):
        session = live.LiveSession(recorder, scheduler)
        async with Inbox(open_stream()) as body, Inbox(open_stream(SECOND * 4)) as samples:
            publishing = asyncio.create_task(session.publish(PCM, None, body, samples))
            await asyncio.sleep(0)
            await session.pause()
            publishing.cancel()

    with closing(Scheduler(workers=1)) as scheduler:
        asyncio.run(talk(scheduler))
    assert heard == ["audio"] * 10 + ["pause"]


def test_repeated_posts_fall_behind_only_if_they_kept_the_pace_of_speech(api, monkeypatch):
    now, feed = [0.0], Recorder.feed
    monkeypatch.setattr(live, "Arrivals", lambda: Arrivals(lambda: now[0]))

    def warnings(interval_s):
        room, began, load = api.create(), now[0], 0.25

        def slow_feed(recorder, data, overdue_s):
            now[0] += load * len(data) / len(SECOND)
            feed(recorder, data, overdue_s)

        monkeypatch.setattr(Recorder, "feed", slow_feed)
        for number in range(16):
            now[0], load = max(now[0], began + number * interval_s), 0.25 if number < 12 else 2
            assert room.send(SECOND * 2).status_code == 200
        room.end()
        return [event["code"] for event in room.events("warning")]

    assert (warnings(interval_s=2), warnings(interval_s=0)) == (["behind"], [])
