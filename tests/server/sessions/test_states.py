"""A live session closes as the table of states says."""

import asyncio
from contextlib import closing

import pytest

from sst.server.sessions.live import LiveSession
from sst.server.sessions.scheduler import Scheduler
from sst.server.sessions.states import RULES, State
from sst.server.sessions.worker import SessionWorker
from sst.server.store.sqlite import SqliteStore
from tests.server.store.test_stores import ROOM


@pytest.fixture
def closed_by(tmp_path, pipeline):
    """`closed_by(*states)` asks for them all at once. It returns the session and its events."""

    async def run(states, loses_lease):
        live = LiveSession(SessionWorker(store, lease, lambda: pipeline, 0), scheduler)
        await live.start()
        if loses_lease:
            store.release(lease)
        await asyncio.gather(*map(live.close, states))
        return live, [event.type for event in store.page("room", 0)]

    with closing(SqliteStore(tmp_path)) as store, closing(Scheduler(workers=1)) as scheduler:
        lease = store.create(ROOM)
        yield lambda *states, loses_lease=False: asyncio.run(run(states, loses_lease))


def test_every_state_has_a_rule_and_none_leads_back():
    assert set(RULES) == set(State)
    for state, rule in RULES.items():
        assert not any(state in RULES[later].next for later in rule.next)


@pytest.mark.parametrize(
    ("first", "code", "is_over"),
    [
        (State.ENDED, "ended", True),
        (State.EXPIRED, "idle", True),
        (State.HANDED_OVER, "replaced", False),
        (State.STOPPED, "stopping", False),
        (State.DELETED, "not_found", False),
        (State.MOVED, "moved", False),
    ],
)
def test_the_first_cause_decides(closed_by, first, code, is_over):
    live, stored = closed_by(first, State.ENDED, State.DELETED)
    assert (live.state, live.error.code, live.closed.is_set()) == (first, code, True)
    assert stored == ["session.start", *["session.end"] * is_over]


def test_a_last_step_that_fails_changes_the_state(closed_by):
    live, stored = closed_by(State.ENDED, loses_lease=True)
    assert (live.state, live.error.code, stored) == (State.MOVED, "moved", ["session.start"])
