"""Realtime translation through OpenAI's own client."""

import base64
import json
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.realtime import RealtimeTranslationServerEvent
from pydantic import TypeAdapter
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from sst.captions.lines import lines_of
from sst.events import Source
from sst.server.openai.session import Deltas
from tests.server.conftest import TRAIN, WEATHER
from tests.server.openai.test_files import SECOND, client_of

SERVER_EVENT = TypeAdapter(RealtimeTranslationServerEvent)
PIECE = 9600  # 200 ms


@contextmanager
def call(api, key="any", **query):
    options = {"extra_query": query, "websocket_connection_options": {"proxy": None}}
    with (
        client_of(api, key) as client,
        client.realtime.translations.connect(model="any", **options) as connection,
    ):
        assert connection.recv().type == "session.created"
        yield connection


def say(connection, pcm):
    samples = np.frombuffer(pcm, "<i2")
    places = np.arange(0, len(samples), 16 / 24)
    data = np.interp(places, np.arange(len(samples)), samples).astype("<i2").tobytes()
    for start in range(0, len(data), PIECE):
        audio = base64.b64encode(data[start : start + PIECE]).decode()
        connection.send({"type": "session.input_audio_buffer.append", "audio": audio})


def update(connection, **audio):
    connection.send({"type": "session.update", "session": {"audio": audio}, "event_id": "mine"})


def rest(connection):
    connection.send({"type": "session.close"})
    events = [SERVER_EVENT.validate_python(event.to_dict()) for event in connection]
    assert events[-1].type == "session.closed"
    return events


def text(events, side):
    return "".join(e.delta for e in events if e.type == f"session.{side}_transcript.delta")


def test_speech_is_translated_as_it_comes_and_closing_flushes_it(api, weather, train):
    with call(api) as connection:
        update(connection, output={"language": "de"}, input={"transcription": {"model": "any"}})
        assert connection.recv().session.audio.output.language == "de"
        say(connection, weather + SECOND)
        events = []
        while "Wetter" not in text(events, "output"):
            events.append(connection.recv())
        say(connection, train)
        events += rest(connection)
    assert text(events, "input") == f"{WEATHER} {TRAIN}"
    assert ". Mein Bruder" in text(events, "output")
    times = [event.elapsed_ms for event in events[:-1]]
    assert times == sorted(times)
    assert len({event.event_id for event in events}) == len(events)


def test_the_target_changes_at_its_place_in_the_audio(api, weather, train):
    with call(api, language="en") as connection:
        say(connection, weather)
        update(connection, output={"language": "kl"})
        update(connection, output={"language": "en"})
        say(connection, train)
        events = rest(connection)
    (refusal,) = (event.error for event in events if event.type == "error")
    assert "no model translates" in refusal.message
    assert refusal.event_id == "mine"
    change = [event.type for event in events].index("session.updated")
    assert "Wetter" in text(events[:change], "output")
    assert text(events[change:], "output") == f" {TRAIN}"
    assert text(events, "input") == ""


def test_bad_events_are_answered_and_the_session_goes_on(api, weather):
    frames = {
        b"\x00\x01": "JSON",
        "[]": "JSON object",
        "[" * 10_000: "recursion",
        '{"type": "response.create"}': "session.update",
        '{"type": "session.input_audio_buffer.append", "audio": "é!"}': "base64",
        '{"type": "session.update", "session": {"audio": {"input": {"language": "?"}}}}': "unknown",
    }
    with call(api) as connection:
        for frame, cause in frames.items():
            connection.send_raw(frame)
            assert cause in connection.recv().error.message
        say(connection, weather)
        assert "Wetter" in text(rest(connection), "output")


def test_the_key_the_session_limit_and_the_frame_limit(serve, until):
    api = serve(api_key="secret", max_sessions=1, max_frame_kb=1)
    api.headers["Authorization"] = "Bearer secret"
    with call(api, "secret") as connection:
        for key, status, code in (("guess", 401, "unauthorized"), ("secret", 503, "full")):
            with pytest.raises(InvalidStatus) as refused, call(api, key):
                pass
            response = refused.value.response
            assert (response.status_code, json.loads(response.body)["error"]["code"]) == (
                status,
                code,
            )
        say(connection, bytes(1000))
        with pytest.raises(ConnectionClosedError, match="1009"):
            connection.recv()
    until(lambda: api.post("/v1/sessions", json={"source": "en"}).status_code == 201)


def test_a_silent_client_is_let_go(serve):
    with call(serve(idle_s=0.2)) as connection:
        assert connection.recv().error.code == "idle"
        assert connection.recv().type == "session.closed"


@given(st.lists(st.lists(st.sampled_from([" a", " bc", "d", ","]), min_size=1)), st.booleans())
def test_deltas_add_up_to_the_lines(lines, is_spaced):
    lang, deltas = "en" if is_spaced else "zh", Deltas()
    events = [Source(line=n, lang=lang, text=t) for n, line in enumerate(lines, 1) for t in line]
    whole = (" " * is_spaced).join(line.text(lang) for line in lines_of(events))
    assert "".join(deltas.of(event, lang) for event in events) == whole
