"""Fair turns, back-pressure, and the publisher's samples on the session's clock."""

import asyncio
import threading
from functools import partial

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sst.audio.decode import PcmDecoder
from sst.server.audio.encoding import pcm
from sst.server.audio.inbox import Inbox
from sst.server.audio.timeline import Timeline
from sst.server.records import Position
from sst.server.scheduler import TURN_S, Scheduler

NOISE = np.random.default_rng(0).bytes(6_000)


def test_a_live_turn_overtakes_waiting_uploads():
    order = []

    async def compete():
        scheduler, asked = Scheduler(workers=1), threading.Event()
        running = asyncio.create_task(scheduler.run(asked.wait))
        turns = {"upload": True, "next upload": True, "live": False}
        waiting = asyncio.gather(
            *(scheduler.run(partial(order.append, x), TURN_S, turns[x]) for x in turns)
        )
        await asyncio.sleep(0)
        asked.set()
        await asyncio.gather(running, waiting)
        scheduler.close()

    asyncio.run(compete())
    assert order == ["live", "upload", "next upload"]


def test_an_upload_does_not_slip_between_the_turns_of_a_live_backlog(monkeypatch):
    monkeypatch.setattr("sst.server.scheduler.ASKS_AGAIN_S", 0.2)
    order = []

    async def compete():
        scheduler, asked = Scheduler(workers=1), threading.Event()

        async def live():
            await scheduler.run(asked.wait, TURN_S)
            await scheduler.run(partial(order.append, "live"), TURN_S)

        upload = scheduler.run(partial(order.append, "upload"), TURN_S, is_upload=True)
        both = asyncio.gather(live(), upload)
        await asyncio.sleep(0)
        asked.set()
        await both
        scheduler.close()

    asyncio.run(compete())
    assert order == ["live", "upload"]


def test_small_frames_are_gathered_but_a_last_one_is_not_kept_waiting():
    async def frames():
        for _ in range(9):
            await asyncio.sleep(0)
            yield bytes(100)
        await asyncio.Event().wait()

    async def sizes():
        async with Inbox(frames()) as inbox:
            inbox.holds_audio(10_000)
            return [await inbox.gather(0.05) or len(await inbox.read(999)) for _ in range(2)]

    first, second = asyncio.run(sizes())
    assert (first >= 500, first + second) == (True, 900)


def test_a_full_inbox_stops_reading():
    async def endless():
        while True:
            yield bytes(100)

    async def backlog():
        async with Inbox(endless(), limit=1_000) as inbox:
            await inbox.read(500)
            await asyncio.sleep(0.01)
            return inbox.backlog

    assert asyncio.run(backlog()) == 1_000


@given(
    rate=st.sampled_from([8_000, 16_000, 44_100]),
    bodies=st.lists(st.tuples(st.integers(1, 2_000), st.none() | st.integers(0, 900))),
)
def test_any_cuts_and_overlaps_give_the_same_samples(rate, bodies):
    timeline = Timeline(Position())
    samples, sent = [], 0
    for size, rewind in [*bodies, (len(NOISE), None)]:
        offset = None if rewind is None else max(0, sent // 2 - rewind)
        start, sent = sent if offset is None else 2 * offset, min(len(NOISE), sent + size)
        owed, lost = timeline.begin(pcm(rate), offset)
        assert lost == 0
        samples += [owed, timeline.take(NOISE[start:sent])]
    whole = PcmDecoder(rate)
    expected = np.concatenate([whole.feed(NOISE), whole.flush()])
    assert np.array_equal(np.concatenate([*samples, timeline.flush()]), expected)
    assert timeline.position(timeline.clock).ack == len(NOISE) // 2


def test_acks_follow_a_change_of_rate():
    timeline = Timeline(Position())
    for rate in (48_000, 8_000):
        timeline.begin(pcm(rate), None)
        timeline.take(bytes(2 * rate))
    assert timeline.position(8_000).ack == 24_000
    assert timeline.position(24_000).ack == 48_000 + 4_000


def test_audio_that_a_restart_lost_is_a_gap_unless_it_is_sent_again():
    saved = Position(ack=48_000, settled=16_000, received=96_000, rate=48_000)
    assert Timeline(saved).begin(pcm(48_000), None)[1] == 16_000
    assert Timeline(saved).begin(pcm(48_000), 48_000)[1] == 0


def test_words_stored_after_the_saved_position_are_not_heard_again():
    timeline = Timeline(Position(ack=16_000, settled=16_000, received=16_000), spoken_until_s=1.25)
    timeline.begin(pcm(16_000), 16_000)
    assert len(timeline.take(bytes(32_000))) == 12_000
