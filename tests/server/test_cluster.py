"""configs/cluster for real: nginx, Valkey or Redis, and two gateways, one of which dies."""

import json
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed

from tests.pages import conftest as pages
from tests.server.programs import CONFIGS, Nginx

pytestmark = pytest.mark.skipif(
    not os.environ.get("SST_TEST_CLUSTER"), reason="`make test-cluster` runs these"
)

browser, new_page, page = pages.browser, pages.new_page, pages.page  # fixtures

KEY = "the-key"
TALK = (
    "Good morning, and thank you all for coming. "
    "Last year we built new schools and a large hospital near the river. "
    "But many people still cannot find a place to live."
)
# The shipped gateway, with the laptop's models in place of vLLM.
IN_PROCESS = ["asr.model=auto", "asr.remote.url=", "mt.model=auto", "mt.remote.url="]


@pytest.fixture
def cluster(valkey, launch, tmp_path_factory):
    def start(*settings):
        store = f"server.store_url=redis://127.0.0.1:{valkey.port}/0"
        options = ["--config", str(CONFIGS / "gateway.toml")]
        for setting in (*IN_PROCESS, store, "server.targets=de", *settings):
            options += ["--set", setting]
        secrets = {"SST_API_KEY": KEY, "SST_STORE_PASSWORD": valkey.password}
        gateways = [launch(*options, **secrets) for _ in range(2)]
        nginx = Nginx(tmp_path_factory.mktemp("nginx"), [gateway.port for gateway in gateways])
        front = type(gateways[0])(nginx.port, None)
        front.headers["Authorization"] = f"Bearer {KEY}"
        started.append(nginx)
        return SimpleNamespace(gateways=gateways, nginx=nginx, front=front)

    started = []
    yield start
    for nginx in started:
        nginx.stop()


def holder_of_the_audio(gateways):
    def has_heard(gateway):
        return "sst_audio_seconds_total 0.0\n" not in gateway.get("/metrics").text

    [holder] = filter(has_heard, gateways)
    return holder


def read_to_the_end(room, seen):
    """As a browser does: after each lost connection, again from the last id."""
    while not seen or seen[-1]["type"] != "session.end":
        with suppress(httpx.TransportError), room.follow(after=len(seen)) as events:
            for event in events:
                seen.append(event)


def spoken(events):
    text = " ".join(event["text"] for event in events if event["type"] == "source")
    return re.findall(r"\w+", text.lower())


def test_a_session_goes_on_when_its_gateway_is_killed(cluster, valkey, speak, until):
    cluster = cluster()
    audio = (speak(TALK) * 32767).astype("<i2").tobytes()
    cut = len(audio) // 4 * 2  # in the middle of the second sentence
    room = cluster.front.create()
    viewers = [[] for _ in range(8)]  # nginx spreads them over both gateways
    threads = ThreadPoolExecutor(len(viewers))
    reading = [threads.submit(read_to_the_end, room, seen) for seen in viewers]
    threads.shutdown(wait=False)

    def received():
        position = valkey.client.hget(f"sst:session:{room.id}", "position")
        return json.loads(position or "{}").get("received")

    with room.socket(offset=0) as socket:
        socket.send(audio[:cut])
        until(lambda: received() == cut // 2)
        before = room.events()
        holder_of_the_audio(cluster.gateways).process.kill()
        with suppress(ConnectionClosed):
            while True:
                ack = json.loads(socket.recv())["ack"]
    assert 0 < ack < cut // 2
    with room.socket(offset=ack) as socket:
        socket.send(audio[2 * ack :])
        assert room.end().json() == {"ack": len(audio) // 2}

    events = room.events()
    for done, seen in zip(reading, viewers, strict=True):
        done.result()
        assert seen == events
    assert events[: len(before)] == before
    assert [event["id"] for event in events] == list(range(1, len(events) + 1))
    assert [event["audio_s"] for event in events] == sorted(event["audio_s"] for event in events)
    assert spoken(events) == re.findall(r"\w+", TALK.lower())
    ends = room.events("line.end")
    assert [end["line"] for end in ends] == list(range(1, len(ends) + 1))
    assert [end["reason"] for end in ends].count("interrupted") == 1
    assert (len(room.events("session.start")), room.events("warning")) == (1, [])
    assert events[-1]["reason"] == "ended"
    assert "menschen" in room.words("de")

    logs = cluster.nginx.logs() + "".join(gateway.log.read_text() for gateway in cluster.gateways)
    assert f"GET /v1/sessions/{room.id[:8]}/audio" in cluster.nginx.logs()
    for secret in (room.id, room.token, KEY, valkey.password, "Traceback"):
        assert secret not in logs


def test_a_session_whose_publisher_dies_with_its_gateway_ends_as_idle(cluster, weather):
    cluster = cluster("server.lease_s=2", "server.idle_s=10")
    room = cluster.front.create()
    assert room.send(iter([weather[: len(weather) * 3 // 4]])).status_code == 200
    holder_of_the_audio(cluster.gateways).process.kill()
    read_to_the_end(room, seen := [])
    assert [event["reason"] for event in seen[-2:]] == ["interrupted", "idle"]


@pytest.fixture(scope="module")
def recording(tmp_path_factory, weather, write_wav):
    """Chromium's microphone plays it over and over. The silence keeps the backlog cheap."""
    samples = np.frombuffer(bytes(16_000) + weather + bytes(320_000), "<i2") / np.float32(32768)
    return write_wav(tmp_path_factory.mktemp("page") / "weather.wav", samples)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_the_page_carries_on_without_its_gateway(cluster, page, fate):
    cluster = cluster()
    page.goto(str(cluster.front.base_url))
    page.get_by_label("API key").fill(KEY)
    page.locator("#start").click()
    expect(page.locator("#lines")).to_contain_text("Wetter")
    session = page.locator("#session").get_attribute("data-id")
    holder = holder_of_the_audio(cluster.gateways)
    holder.process.send_signal(fate)
    expect(page.locator("#lines .line:visible [lang=de]", has_text="Wetter").nth(1)).to_be_visible()
    page.locator("#end").click()
    page.locator("#confirm-yes").click()
    holder.process.send_signal(signal.SIGCONT)
    expect(page.locator("#status")).to_have_text("Ended")
    expect(page.locator("#warning")).to_be_hidden()

    stored = cluster.front.get(f"/v1/sessions/{session}/transcript?format=txt&lang=en").text
    shown = page.locator("#lines .line:visible [lang=en]").all_text_contents()
    assert [text.strip() for text in shown if text] == stored.replace(
        " [cut short]", ""
    ).splitlines()
