"""Labels, names and enrolled voices, through the API and the page."""

import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from sst.server import database
from sst.server.records import Options
from sst.server.store import Store
from tests.diar.people import ADA, BEN, INTRODUCTION, models_folder

LATER = "I have looked at the numbers, and I think that we should wait until the summer."


@pytest.fixture
def start(serve, tmp_path):
    places = {"speakers.models": models_folder(), "speakers.registry": str(tmp_path / "voices")}
    return lambda **options: serve(**places, **options)


@pytest.fixture
def recorded(speak, write_wav, tmp_path):
    return lambda text, voice: write_wav(tmp_path / "talk.wav", speak(text, voice, 1.2))


def name(room, speaker, **body):
    return room.api.put(f"{room.path}/speakers/{speaker}", headers=room.auth, json=body)


def test_a_host_names_a_slot_and_the_next_session_knows_the_voice(start, recorded):
    api = start()
    room = api.create(targets=[], speakers=True)
    room.send(recorded(INTRODUCTION, BEN).read_bytes(), "audio/wav")
    assert api.put(f"{room.path}/speakers/Speaker01", json={"name": "Eve"}).status_code == 401
    assert "no such speaker" in name(room, "Speaker07", name="Ben").json()["message"]
    assert name(room, "Speaker01", name=" ").json()["code"] == "bad_request"
    assert name(room, "Speaker01", name="Ben Ng", remember=True).status_code == 204
    room.end()
    assert name(room, "Speaker01", name="Ben").status_code == 409
    assert room.transcript(format="txt").text.startswith("Ben Ng: ")
    assert room.transcript(format="rttm").text.split()[7] == "Ben_Ng"

    again = api.create(targets=[], speakers=True)
    again.send(recorded(LATER, BEN).read_bytes(), "audio/wav")
    again.end()
    assert [event["name"] for event in again.events("name")] == ["Ben Ng"]


def test_voices_need_the_key_and_never_show_their_prints(start, recorded):
    api, key = start(api_key="secret", max_voice_mb=1), {"Authorization": "Bearer secret"}

    def enrol(body, headers=key):
        return api.post("/v1/voices", params={"name": "Ada"}, content=body, headers=headers)

    speech = recorded(INTRODUCTION, ADA).read_bytes()
    assert enrol(speech, {}).status_code == api.get("/v1/voices").status_code == 401
    assert enrol(bytes(2 << 20)).status_code == 413
    assert "at least 3 s" in enrol(recorded("Thank you.", ADA).read_bytes()).json()["message"]
    voice = enrol(speech).json()
    assert set(voice) == {"id", "name", "created", "seconds", "model"}
    assert api.get("/v1/voices", headers=key).json() == {"voices": [voice]}
    deletions = [api.delete(f"/v1/voices/{voice['id']}", headers=h) for h in ({}, key, key)]
    assert [reply.status_code for reply in deletions] == [401, 204, 404]


def test_the_page_enrols_a_voice_and_shows_its_name_as_text(start, recorded, page):
    api, markup = start(), "<img src=x onerror=alert(1)>"
    page.goto(str(api.base_url))
    page.get_by_role("button", name="Voices").click()
    page.locator("#voices-name").fill(markup)
    page.locator("#voices-file").set_input_files(recorded(INTRODUCTION, BEN))
    expect(page.locator("#voices-list bdi")).to_have_text(markup)
    page.get_by_role("button", name="Close").click()
    page.get_by_label("Speakers").select_option("on")
    page.locator("#file").set_input_files(recorded(LATER, BEN))
    expect(page.locator(".speaker").first).to_have_text(markup)


def test_a_store_of_version_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "sst.db")) as old:
        old.executescript(f"{database._UPGRADES[0]} PRAGMA user_version = 1;")
        row = "INSERT INTO sessions (id, token_digest, source, targets, latency, created_at)"
        old.execute(f"""{row} VALUES ('s', 'd', 'en', '["de"]', 'low', 5)""")
        old.execute("INSERT INTO events VALUES ('s', 1, 'source', '{}')")
        old.commit()
    with closing(Store(tmp_path)) as store:
        record = store.find("s")
        assert (record.targets, record.latency, record.options) == (("de",), "low", Options())
        assert len(store.page("s", 0)) == 1
