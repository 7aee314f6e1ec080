"""Limits on the server as a whole, and that real use stays within them."""

import logging
import resource
import socket
import sys
from contextlib import ExitStack

import pytest
from websockets.exceptions import InvalidStatus

import sst
from sst.config import ServerSettings
from sst.errors import ConfigError, ModelError
from sst.models.choice import Task
from sst.server.app import MAX_PUBLISHERS
from sst.server.http.errors import ApiError
from sst.server.http.limits import Admission
from sst.server.http.network import MAX_HEAD_BYTES
from sst.server.models import BoundedEngines
from sst.server.open_files import make_room_for_viewers
from sst.server.run import RedactingFormatter
from tests.server.openai.test_realtime import call
from tests.server.programs import PATIENCE_S


def begin(api, request, room, length):
    connection = socket.create_connection(("127.0.0.1", api.port))
    head = f"{request} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {room.token}\r\n"
    connection.sendall(f"{head}Content-Length: {length}\r\n\r\n".encode())
    return connection


def test_the_rate_of_requests_is_limited_on_every_route_but_the_monitors(serve):
    api = serve(max_requests_per_minute=2)
    room = api.create()
    assert [api.get(room.path).status_code for _ in range(2)] == [200, 429]
    reply = api.post("/v1/audio/transcriptions")
    assert "max_requests_per_minute" in reply.json()["error"]["message"]
    assert 0 < int(reply.headers["Retry-After"]) <= 60
    with pytest.raises(InvalidStatus, match="429"), room.socket():
        pass
    assert api.get("/healthz").status_code == api.get("/metrics").status_code == 200


def test_a_program_may_run_through_a_thousand_sessions_in_a_row():
    admission = Admission(ServerSettings())
    for _ in range(1000):
        with admission.new_session(live=0):
            pass
    with pytest.raises(ApiError, match="max_sessions"), admission.new_session(live=1000):
        pass


def test_a_request_that_never_comes_is_given_up_on_but_no_open_stream(serve):
    api = serve()
    room = api.create()
    api.server.config.timeout_keep_alive = 0.3
    with room.socket() as publisher, begin(api, f"GET {room.path}/events", room, 0) as viewer:
        for sent in (b"", b"GET /", b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\nGET /"):
            with socket.create_connection(("127.0.0.1", api.port), PATIENCE_S) as stalled:
                stalled.sendall(sent)
                assert (b"ready" in stalled.makefile("rb").read()) == (b"healthz" in sent)
        room.end()
        assert b"session.end" in viewer.makefile("rb").read()
        assert "ended" in list(publisher)[-1]


def test_headers_that_never_end_are_refused(api):
    with socket.create_connection(("127.0.0.1", api.port), PATIENCE_S) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nCookie: ".ljust(MAX_HEAD_BYTES + 1, b"a"))
        assert connection.recv(12) == b"HTTP/1.1 400"


def test_a_thousand_viewers_fit_behind_one_address_and_the_usual_limit_on_files(serve):
    api, before = serve(), resource.getrlimit(resource.RLIMIT_NOFILE)
    room = api.create()
    with ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, before)
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, before[1]))
        make_room_for_viewers(api.sessions.settings.server)
        request = f"GET {room.path}/events"
        viewers = [stack.enter_context(begin(api, request, room, 0)) for _ in range(1000)]
        assert {viewer.recv(12) for viewer in viewers} == {b"HTTP/1.1 200"}


def test_files_that_wait_share_one_limit_and_a_stalled_one_is_dropped(serve, until):
    api = serve(max_held_mb=1)
    room = api.create()

    def status():
        return api.put(f"{room.path}/glossary", content="tree,Baum", headers=room.auth).status_code

    with begin(api, f"PUT {room.path}/glossary", room, 2 << 20) as stalled:
        stalled.sendall(bytes(1 << 20))
        until(lambda: api.server.config.app.state.held_bytes._held[""] == 1 << 20)
        assert status() == 503
    until(lambda: status() == 200)


def test_a_body_that_stalls_is_given_up_on(serve):
    api = serve(idle_s=0.1)
    with begin(api, "POST /v1/sessions", api.create(), 9) as stalled:
        assert stalled.recv(12) == b"HTTP/1.1 408"


def test_a_session_has_only_so_many_waiting_publishers(api):
    room = api.create()
    with api.server.config.app.state.publishers.hold(MAX_PUBLISHERS, room.id):
        assert room.send(bytes(2)).status_code == 503
        with pytest.raises(InvalidStatus, match="503"), room.socket():
            pass
        assert api.create().send(bytes(2)).status_code == 200
    assert room.send(bytes(2)).status_code == 200


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"add": [' + "[]," * 2_000_000 + "[]]}", "JSON values"),
        ('{"add": ' + "[" * 100_000, "damaged"),
        ('{"\\ud800": 1}', "unicode"),
    ],
    ids=["wide", "deep", "surrogate"],
)
def test_an_edit_of_a_glossary_is_measured_before_it_is_read(api, body, cause):
    room = api.create()
    reply = api.patch(f"{room.path}/glossary", content=body, headers=room.auth)
    assert (reply.status_code, cause in reply.json()["message"]) == (400, True)


def test_so_is_a_realtime_event(api):
    with call(api) as connection:
        for frame, cause in (("[" + "0," * 20_000 + "0]", "JSON values"), ("[" * 999, "recursion")):
            connection.send_raw(frame)
            assert cause in connection.recv().error.message


def test_models_are_counted_by_name_and_only_once_they_have_loaded():
    settings = sst.load_settings(None, {"server.max_models": 2})
    engines = BoundedEngines(settings)

    def load(model):
        if model == "broken":
            raise ModelError(model)
        return model

    def choose(title, model):
        return engines._choose(Task(title, (model,)), settings.mt, load).engine

    with pytest.raises(ModelError):
        choose("en to fr", "broken")
    assert [choose(*job) for job in ("1a", "2b", "3a", "1a")] == list("abaa")
    with pytest.raises(ConfigError, match=r"server\.max_models"):
        engines.translator(settings.mt, "en", "de")


def test_no_secret_reaches_the_log_even_in_a_traceback(monkeypatch):
    monkeypatch.setenv("SST_MT_API_KEY", "the-models-key")
    token, query = "0123456789abcdef" * 2, "id=7&signature=sesame"
    try:
        raise OSError(f"https://me:hunter2@host/cc?{query} {token} the-models-key the-servers-key")
    except OSError:
        record = logging.makeLogRecord({"msg": "%s", "args": (token,), "exc_info": sys.exc_info()})
    text = RedactingFormatter("the-servers-key").format(record)
    assert text.endswith("OSError: https://host/cc 01234567 *** ***")
    assert token not in text
