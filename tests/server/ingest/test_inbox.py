"""Gathering small frames, and back-pressure."""

import asyncio

from sst.server.ingest.inbox import Inbox


def test_small_frames_are_gathered_but_a_last_one_is_not_kept_waiting():
    async def frames():
        for _ in range(9):
            await asyncio.sleep(0)
            yield bytes(100)
        await asyncio.Event().wait()

    async def sizes():
        async with Inbox(frames()) as inbox:
            inbox.track_pace(10_000)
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
