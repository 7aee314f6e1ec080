"""Fair turns, and what counts as a stall."""

import asyncio
import threading
from contextlib import closing
from functools import partial

import pytest

from sst.runtime.calls import Batcher, idle
from sst.server.sessions.scheduler import ASKS_AGAIN_S, TURN_S, Scheduler, StalledError
from tests.server.programs import wait_until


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


def test_an_upload_does_not_slip_between_the_turns_of_a_live_backlog(clock):
    order = []

    async def compete(scheduler):
        asked = threading.Event()
        first = asyncio.create_task(scheduler.run(asked.wait, TURN_S))
        upload = asyncio.create_task(scheduler.run(partial(order.append, "upload"), TURN_S, True))
        await asyncio.sleep(0)
        asked.set()
        await first
        live = asyncio.create_task(scheduler.run(partial(order.append, "live"), TURN_S))
        while not (await asyncio.wait([live, upload], timeout=0.01))[0] or not upload.done():
            clock.advance(ASKS_AGAIN_S)
        await live

    with closing(Scheduler(workers=1, clock=clock)) as scheduler:
        asyncio.run(compete(scheduler))
    assert order == ["live", "upload"]


def test_waiting_for_another_server_or_for_a_worker_is_no_stall(clock):
    answered, may_finish = threading.Event(), threading.Semaphore(0)
    waiting, running = [], []

    def work(number):
        with idle():
            waiting.append(number)
            answered.wait()
        running.append(number)
        may_finish.acquire()
        return number

    async def let_pass(quarters):
        for _ in range(quarters):
            clock.advance(15)
            await asyncio.sleep(0.02)

    async def crowd(scheduler):
        turns = asyncio.gather(*(scheduler.run(partial(work, n)) for n in range(8)))
        await asyncio.to_thread(wait_until, lambda: len(waiting) == 8)
        await let_pass(12)
        answered.set()
        for count in range(1, 9):  # the last waits for a worker for over three times the limit
            await asyncio.to_thread(wait_until, lambda count=count: len(running) == count)
            await let_pass(2)
            may_finish.release()
        return await turns

    with closing(Scheduler(workers=1, stall_s=60, clock=clock)) as scheduler:
        assert asyncio.run(crowd(scheduler)) == list(range(8))


def test_a_batched_pass_that_hangs_is_a_stall(clock):
    stuck, free = threading.Event(), threading.Event()
    batcher = Batcher(lambda requests: [stuck.set() or free.wait()])

    async def hang(scheduler):
        turn = asyncio.create_task(scheduler.run(partial(batcher, "request")))
        await asyncio.to_thread(stuck.wait)
        await asyncio.to_thread(wait_until, lambda: clock.advance(15) or turn.done())
        free.set()
        await turn

    with closing(Scheduler(1, stall_s=60, clock=clock)) as scheduler, pytest.raises(StalledError):
        asyncio.run(hang(scheduler))
