"""Tokens, the API key, the loopback rule and the limits."""

import socket

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from sst.cli.main import main

NEW = {"source": "en", "targets": ["de"]}


def refused_handshake(room, **options):
    with pytest.raises(InvalidStatus) as refusal, room.socket(**options):
        pass
    return refusal.value.response.status_code


def test_only_its_own_token_changes_a_session(api):
    room, other = api.create(), api.create()
    for headers in ({}, other.auth, {"Authorization": f"Bearer {room.id}"}):
        for method, route in (("POST", "/audio"), ("POST", "/end"), ("DELETE", "")):
            assert api.request(method, room.path + route, headers=headers).status_code == 401
    assert refused_handshake(room, token=other.token) == refused_handshake(room, token="") == 401
    assert [event["type"] for event in room.events()] == ["session.start"]
    assert room.token.encode() not in api.stored_bytes()


def test_a_key_guards_creating_and_listing_but_not_reading(serve):
    api = serve(api_key="secret")
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        assert api.post("/v1/sessions", json=NEW, headers=headers).status_code == 401
        assert api.get("/v1/sessions", headers=headers).status_code == 401
    key = {"Authorization": "Bearer secret", "Host": "captions.example"}
    created = api.post("/v1/sessions", json=NEW, headers=key).json()
    assert len(api.get("/v1/sessions", headers=key).json()["sessions"]) == 1
    assert api.get(f"/v1/sessions/{created['id']}/transcript").status_code == 200


def test_without_a_key_foreign_pages_are_refused(api):
    for headers in (
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
    ):
        assert api.post("/v1/sessions", json=NEW, headers=headers).status_code == 403
    own = {"Host": f"localhost:{api.port}", "Origin": f"http://localhost:{api.port}"}
    assert api.post("/v1/sessions", json=NEW, headers=own).status_code == 201
    assert refused_handshake(api.create(), origin="https://other.example") == 403


def test_without_a_key_only_loopback_is_bound(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SST_API_KEY", "")
    assert main(["serve", "--host", "0.0.0.0", "--data", str(tmp_path)]) == 2
    assert "SST_API_KEY" in capsys.readouterr().err


def test_a_port_in_use_is_one_clear_message(api, tmp_path, capsys):
    assert main(["serve", "--port", str(api.port), "--data", str(tmp_path)]) == 2
    assert f"port {api.port}" in capsys.readouterr().err


def test_a_full_server_says_when_to_return(serve):
    api = serve()
    rooms = [api.create() for _ in range(16)]
    reply = api.post("/v1/sessions", json=NEW)
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "5")
    rooms[0].end()
    assert api.post("/v1/sessions", json=NEW).status_code == 201


def test_the_rate_of_creation_is_limited(serve):
    api = serve(max_new_per_minute=2)
    replies = [api.post("/v1/sessions", json=NEW) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [201, 201, 429]
    assert 0 < int(replies[-1].headers["Retry-After"]) <= 60


def test_viewers_are_limited_and_a_place_is_freed(serve, until):
    api = serve(max_viewers=1)
    room = api.create()
    with room.follow():
        assert api.get(f"{room.path}/events").status_code == 503
    until(lambda: "sst_viewers 0.0" in api.get("/metrics").text)
    with room.follow() as events:
        assert next(events)["id"] == 1


def test_sizes_are_limited(serve):
    api = serve(max_json_kb=1, max_upload_mb=1, max_frame_kb=8)
    room = api.create()
    reply = api.post("/v1/sessions", content=iter([b" " * 2_000]))
    assert reply.status_code == 413
    assert "max_json_kb" in reply.json()["message"]
    undeclared = iter([bytes(1 << 20), bytes(2)])
    assert room.send(undeclared, "audio/pcm;rate=192000").status_code == 413
    with room.socket() as publisher:
        publisher.send(bytes(9_000))
        with pytest.raises(ConnectionClosed) as closed:
            list(publisher)
    assert closed.value.rcvd.code == 1009


def test_a_declared_size_is_refused_before_the_body_is_sent(api):
    room = api.create()
    with socket.create_connection(("127.0.0.1", api.port)) as connection:
        connection.sendall(
            f"POST {room.path}/audio HTTP/1.1\r\nHost: localhost\r\n"
            f"Authorization: Bearer {room.token}\r\nContent-Length: {10**12}\r\n\r\n".encode()
        )
        assert connection.recv(99).startswith(b"HTTP/1.1 413")
