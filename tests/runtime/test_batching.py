from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from threading import Event

import pytest

from sst.runtime.calls import Batcher, while_idle
from tests.server.programs import wait_until


def held(run_many):
    """A batcher whose first pass lasts until the event is set, and the sizes of its passes."""
    release, sizes = Event(), []

    def run(requests):
        sizes.append(len(requests))
        release.wait()
        return run_many(requests)

    return Batcher(run), release, sizes


def ask_during_the_first_pass(batcher, release, sizes, count):
    with ThreadPoolExecutor(count + 1) as threads:
        answers = [threads.submit(batcher, 0)]
        try:
            wait_until(lambda: sizes)
            answers += [threads.submit(batcher, number + 1) for number in range(count)]
            wait_until(lambda: len(batcher._waiting) == count)
        finally:
            release.set()
    return answers


def test_those_who_wait_share_passes_of_a_bounded_size():
    batcher, release, sizes = held(lambda requests: [-x for x in requests])
    answers = ask_during_the_first_pass(batcher, release, sizes, 40)
    assert [answer.result() for answer in answers] == [-x for x in range(41)]
    assert sizes == [1, 32, 8]


def test_a_failed_pass_fails_only_its_own_callers():
    batcher, release, sizes = held(lambda requests: [1 / (x - 2) for x in requests])
    first, *others = ask_during_the_first_pass(batcher, release, sizes, 3)
    for answer in others:
        with pytest.raises(ZeroDivisionError):
            answer.result()
    assert (first.result(), batcher(3)) == (-0.5, 1)


def test_a_pass_holds_its_worker_so_that_the_server_sees_it_stall():
    lent = []

    @contextmanager
    def lend():
        lent.append(True)
        yield
        lent.pop()

    context = copy_context()
    context.run(while_idle.set, lend)
    assert context.run(Batcher(lambda requests: [bool(lent)]), None) is False
