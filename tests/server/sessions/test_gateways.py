"""Several servers on one shared store."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

import pytest
from websockets.exceptions import ConnectionClosed

from sst.server.store import valkey_layout as layout

SECOND = bytes(32_000)  # of silence


@pytest.fixture
def gateway(valkey, serve):
    return lambda **settings: serve(**{"store_url": valkey.url, "lease_s": 2, **settings})


def goodbye(socket):
    try:
        while True:
            last = json.loads(socket.recv())
    except ConnectionClosed as closed:
        return last["code"], closed.rcvd.code


def is_gapless(events):
    return [event["id"] for event in events] == list(range(1, len(events) + 1))


def test_one_gateway_creates_another_hears_and_the_first_shows_and_ends(
    gateway, valkey, weather, weather_room, until
):
    first, second = gateway(), gateway()
    room = first.create()
    with room.follow(tentative=1) as with_tail, room.follow() as plain:
        assert next(with_tail) == next(plain)
        until(lambda: valkey.client.pubsub_channels(layout.EVENTS + "*"))
        with room.on(second).socket() as socket:
            socket.send(weather)
            assert room.end().json() == {"ack": len(weather) // 2}
            assert goodbye(socket) == ("ended", 1000)
        with_tail, plain = list(with_tail), list(plain)
    assert any(event["type"] == "tentative" for event in with_tail)
    assert [event for event in with_tail if "id" in event] == plain == room.events()[1:]
    assert room.on(second).timeless_events() == weather_room.timeless_events()
    assert first.get("/v1/sessions").json() == second.get("/v1/sessions").json()
    assert room.on(second).send(SECOND).json()["code"] == "ended"


def test_viewers_of_a_session_share_one_subscription(gateway, valkey, until):
    room = gateway().create().on(gateway())

    def subscriptions():
        return valkey.client.info("commandstats")["cmdstat_subscribe"]["calls"]

    def channels():
        return valkey.client.pubsub_channels(layout.EVENTS + "*")

    until(lambda: len(valkey.client.pubsub_channels(layout.GATEWAY + "*")) == 2)
    before = subscriptions()
    with room.follow() as one, room.follow() as two, room.follow() as three:
        assert next(one) == next(two) == next(three)
        assert until(channels) == [layout.EVENTS + room.id]
        assert subscriptions() == before + 1
    until(lambda: not channels())


def test_a_publisher_on_another_gateway_replaces_the_last_and_no_audio_is_lost(gateway):
    room = gateway().create()
    with room.socket() as stale:
        stale.send(SECOND)
        assert room.on(gateway()).send(SECOND).status_code == 200
        assert goodbye(stale) == ("replaced", 4409)
    assert room.end().json() == {"ack": 32_000}
    assert room.events("warning") == []


def test_any_gateway_deletes_and_nothing_is_left(gateway, valkey):
    room, other = gateway().create(), gateway()
    with room.socket() as socket, room.follow() as events:
        next(events)
        assert room.on(other).delete().status_code == 204
        assert goodbye(socket) == ("not_found", 4404)
        assert list(events) == []
    assert list(valkey.contents()) == [layout.FORMAT]


def test_the_limit_on_sessions_counts_every_gateways(gateway):
    gateway().create()
    reply = gateway(max_sessions=1).post("/v1/sessions", json={"source": "en"})
    assert reply.json()["code"] == "full"


def test_a_stopping_gateway_lets_go_and_the_session_ends_as_idle_elsewhere(gateway):
    first, second = gateway(), gateway(idle_s=0.1)
    room = first.create()
    with room.socket() as socket, room.follow() as here, room.on(second).follow() as there:
        first.server.should_exit = True
        assert goodbye(socket) == ("stopping", 1012)
        assert [event["type"] for event in here] == ["session.start"]
        assert list(there)[-1]["reason"] == "idle"


def test_a_newcomer_and_an_outage_interrupt_no_line(
    gateway, valkey, weather, weather_room, until, caplog
):
    holder = gateway(max_outage_s=180)
    room, cut = holder.create(), len(weather) // 8 * 6
    with room.socket() as socket:
        socket.send(weather[:cut])
        until(lambda: holder.sessions.store.position(room.id).received == cut // 2)
        assert room.events("source")
        other = gateway()
        with room.on(other).follow(status=1) as events:
            seen = [next(events)]
            valkey.kill()
            seen += takewhile(lambda event: event["type"] != "status", events)
            socket.send(weather[cut:])
            until(lambda: holder.sessions.store.outage_s > 2)  # longer than a lease
            for reply in (holder.get("/healthz"), room.transcript()):
                assert (reply.status_code, reply.json()["code"]) == (503, "store")
            valkey.start()
            assert next(events) == {"type": "status", "store": "up"}
            until(lambda: holder.get("/healthz").is_success)
            room.end()
            seen += events
    assert seen == room.events()
    assert is_gapless(seen)
    assert [event["code"] for event in room.events("warning")] == ["store"]
    assert [event["reason"] for event in room.events("line.end")] != ["interrupted"]
    assert room.transcript(format="txt").text == weather_room.transcript(format="txt").text
    assert valkey.password not in caplog.text


def test_after_a_longer_outage_the_publisher_resumes(gateway, valkey, until):
    api = gateway(max_outage_s=0)
    room = api.create()
    with room.socket() as socket:
        socket.send(SECOND)
        ack = until(lambda: api.get(room.path).json()["ack"])
        valkey.kill()
        socket.send(SECOND)
        assert goodbye(socket) == ("store", 1013)
    valkey.start()
    until(lambda: room.send((2 * SECOND)[2 * ack :], offset=ack).is_success)
    assert room.end().json() == {"ack": 32_000}
    assert room.events("warning") == []


def test_a_paused_gateway_is_fenced_off_when_it_wakes(gateway, valkey, launch, weather, until):
    # Its own heartbeat is too slow to warn it, so only the store can stop its writes.
    sleeper = launch("--set", f"server.store_url={valkey.url}", "--set", "server.lease_s=3600")
    other = gateway()
    room, cut = sleeper.create(targets=[]), len(weather) // 8 * 6
    with room.socket() as socket, ThreadPoolExecutor() as threads:
        socket.send(weather[:cut])
        until(lambda: other.sessions.store.position(room.id).received == cut // 2)
        sleeper.process.send_signal(signal.SIGSTOP)
        threads.submit(socket.send, weather[cut:])
        valkey.client.zadd(layout.LEASES, {room.id: 0})  # the hour has passed
        room = room.on(other)
        assert until(lambda: room.events("line.end"))[0]["reason"] == "interrupted"
        before = room.events(), other.sessions.store.position(room.id)
        sleeper.process.send_signal(signal.SIGCONT)
        assert goodbye(socket) == ("moved", 1012)
    assert (room.events(), other.sessions.store.position(room.id)) == before

    with room.on(sleeper).socket(offset=0) as socket:
        socket.send(weather)
        assert room.end().json() == {"ack": len(weather) // 2}
    assert is_gapless(room.events())
    assert [room.words().count(word) for word in ("weather", "today")] == [1, 1]
    assert valkey.password not in sleeper.log.read_text()
    assert "Traceback" not in sleeper.log.read_text()
