"""Audio in: by HTTP and WebSocket, however it is cut, resumed or wrapped."""

import io
import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed

SECOND = bytes(32_000)  # of silence


def pieces(data, *sizes):
    stream = io.BytesIO(data)
    return itertools.takewhile(bool, map(stream.read, itertools.cycle(sizes)))


def encoded(pcm, container_format, codec, rate):
    file = io.BytesIO()
    with av.open(file, "w", format=container_format) as container:
        track = container.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, "<i2")[None], "s16", "mono")
        frame.sample_rate = 16_000
        container.mux([*track.encode(frame), *track.encode(None)])
    return file.getvalue()


def replies_until_closed(socket):
    replies = []
    try:
        while True:
            replies.append(json.loads(socket.recv()))
    except ConnectionClosed as closed:
        return replies, closed.rcvd.code


def test_speech_comes_out_in_both_languages(weather_room, weather):
    events = weather_room.events()
    assert [event["id"] for event in events] == list(range(1, len(events) + 1))
    assert (events[0]["type"], events[-1]["type"]) == ("session.start", "session.end")
    assert "weather" in weather_room.words("en")
    assert "wetter" in weather_room.words("de")
    assert weather_room.end().json() == {"ack": len(weather) // 2}
    assert weather_room.events() == events


def test_bodies_cut_at_odd_bytes_give_the_same_events(api, weather, weather_room):
    room = api.create()
    for body in pieces(weather, 1, 4_999, 2, 20_001):
        assert room.send(pieces(body, 777)).status_code == 200
    room.end()
    assert room.timeless_events() == weather_room.timeless_events()


def test_frames_sent_just_before_the_end_give_the_same_events(api, weather, weather_room):
    room = api.create()
    with room.socket() as socket:
        for frame in pieces(weather, 641, 3, 3_200):
            socket.send(frame)
        room.end()
        replies, code = replies_until_closed(socket)
    acks = [reply["ack"] for reply in replies]
    assert acks == sorted(acks)
    assert (acks[0], acks[-1], code) == (0, len(weather) // 2, 1000)
    assert room.timeless_events() == weather_room.timeless_events()


@pytest.mark.behaviour(7)
def test_overlap_is_dropped(api, weather, weather_room):
    room = api.create()
    ack = room.send(weather[:40_001]).json()["ack"]
    assert ack <= 20_000
    room.send(weather[:2_000], offset=0)
    with room.socket(offset=ack) as socket:
        socket.send(weather[2 * ack :])
    room.end()
    assert room.timeless_events() == weather_room.timeless_events()


@pytest.mark.behaviour(7)
def test_a_hole_is_a_gap_and_the_clock_moves_on(api):
    room = api.create()
    room.send(bytes(48_000), "audio/pcm; rate=48000")
    assert (
        room.send(bytes(48_000), "audio/pcm; rate=48000", offset=480_000).json()["ack"] >= 480_000
    )
    assert room.end().json() == {"ack": 504_000}
    assert [event["code"] for event in room.events("warning")] == ["gap"]
    assert room.events()[-1]["audio_s"] == pytest.approx(10.5, abs=0.35)


def test_a_media_stream_is_heard_before_it_ends(api, weather, weather_room):
    room = api.create()
    wav = encoded(weather + 4 * SECOND, "wav", "pcm_s16le", 16_000)
    heard = threading.Event()

    def body():
        yield wav[:-100]
        heard.wait()
        yield wav[-100:]

    with ThreadPoolExecutor() as threads, room.follow() as events:
        upload = threads.submit(room.send, body(), "audio/wav")
        try:
            first = next(event for event in events if event["type"] == "source")
        finally:
            heard.set()
        assert upload.result().status_code == 200
    assert first["text"] == weather_room.events("source")[0]["text"]


def test_an_mp4_with_its_index_last_works_and_is_not_stored(api, weather):
    m4a = encoded(weather, "mp4", "aac", 44_100)
    assert m4a.index(b"mdat") < m4a.index(b"moov")
    room = api.create(targets=[])
    assert room.send(pieces(m4a, 1_000), "audio/mp4").status_code == 200
    room.end()
    assert "weather" in room.words()
    assert m4a[5_000:5_032] not in api.stored_bytes()


def test_a_truncated_file_is_reported_and_its_start_is_kept(api):
    room = api.create()
    reply = room.send(encoded(2 * SECOND, "wav", "pcm_s16le", 16_000)[: -len(SECOND)], "audio/wav")
    assert reply.status_code == 400
    assert "truncated" in reply.json()["message"]
    assert room.end().json() == {"ack": 16_000}


@pytest.mark.behaviour(11)
@pytest.mark.parametrize(
    ("body", "content_type", "status", "cause"),
    [
        (b"not audio at all" * 99, "audio/mpeg", 400, "not audio"),
        (b"", "audio/wav", 400, "empty"),
        (SECOND, "audio/pcm;rate=0", 400, "rate"),
        (SECOND, "audio/pcm;rate=fast", 400, "rate"),
        (SECOND, "audio/pcm;rate=16000;channels=2", 415, "channels"),
        (SECOND, "audio/L16;rate=16000", 415, "audio/l16"),
        (SECOND, "multipart/form-data; boundary=x", 415, "form"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_audio_is_refused_and_the_session_goes_on(api, body, content_type, status, cause):
    room = api.create()
    reply = room.send(body, content_type)
    assert reply.status_code == status
    assert cause in reply.json()["message"]
    assert room.send(SECOND).status_code == 200
    assert room.end().json() == {"ack": 16_000}


def test_a_new_publisher_replaces_a_silent_one(api):
    room = api.create()
    with room.socket() as stale:
        stale.send(SECOND)
        assert room.send(SECOND).status_code == 200
        replies, code = replies_until_closed(stale)
    assert (replies[-1]["code"], code) == ("replaced", 4409)
    assert room.end().json() == {"ack": 32_000}


def test_ending_lets_a_stalled_upload_go(api, until):
    room = api.create()
    released = threading.Event()

    def body():
        yield encoded(9 * SECOND, "wav", "pcm_s16le", 16_000)[:-100]
        released.wait()

    with ThreadPoolExecutor() as threads:
        upload = threads.submit(room.send, body(), "audio/wav")
        try:
            until(lambda: api.get(room.path).json()["ack"])
            assert room.end().status_code == 200
        finally:
            released.set()
        assert upload.result().json()["code"] == "ended"
    assert room.send(SECOND).status_code == 409


def test_text_frames_are_refused(api):
    with api.create().socket() as socket:
        socket.send("hello")
        replies, code = replies_until_closed(socket)
    assert "binary" in replies[-1]["message"]
    assert code == 4400


@pytest.mark.behaviour(9)
def test_two_sessions_at_once_share_nothing(api, weather, train, weather_room):
    first, second = api.create(), api.create(targets=[])
    with first.socket() as one, second.socket() as other:
        for a, b in itertools.zip_longest(pieces(weather, 640), pieces(train, 640), fillvalue=b""):
            one.send(a)
            other.send(b)
    first.end()
    second.end()
    assert first.timeless_events() == weather_room.timeless_events()
    assert "train" in second.words()
    assert "weather" not in second.words()
    assert second.events("target") == []
