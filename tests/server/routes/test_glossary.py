"""A session's glossary: uploaded, edited during the talk, and kept over a restart."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sst.assist.glossary import Glossary
from sst.server.routes.glossary import edited

FILE = b"English;German\nweather;Witterung\nbrother;Bruderherz\nnothing;\n"
WEATHER = {"en": ["weather"], "de": ["Witterung"]}
BROTHER = {"en": ["brother"], "de": ["Bruderherz"]}


def glossary(room, method="GET", **request):
    return room.api.request(method, f"{room.path}/glossary", **{"headers": room.auth, **request})


def terms(room):
    return [cue["target"] for cue in room.events("cue") if cue["kind"] == "term"]


def test_a_file_is_read_back_with_its_skipped_rows_and_can_be_removed(api):
    room, other = api.create(), api.create()
    stored = glossary(room, "PUT", content=FILE).json()
    assert stored["entries"] == [WEATHER, BROTHER]
    assert [skipped["row"] for skipped in stored["skipped"]] == [4]
    assert glossary(room).json() == stored
    assert glossary(other).json()["entries"] == []
    assert glossary(other, "PUT", json=stored).json() == stored
    assert glossary(room, "DELETE").status_code == 204
    assert glossary(room).json()["entries"] == []


def test_an_edit_counts_from_the_next_words_and_outlives_the_server(serving, weather, train):
    with serving() as api:
        room = api.create()
        glossary(room, "PUT", content=FILE)
        room.send(weather)
        room.pause()
        assert terms(room) == ["Witterung"]
        edit = {"add": [{"English": "train", "de": "Eisenbahn"}], "remove": [BROTHER]}
        added = glossary(room, "PATCH", json=edit).json()
        assert added == {"added": [{"en": ["train"], "de": ["Eisenbahn"]}], "total": 2}
        room.send(train)
        room.pause()
        assert terms(room) == ["Witterung", "Eisenbahn"]
    with serving() as room.api:
        room.send(train)
        room.end()
        assert terms(room) == ["Witterung", "Eisenbahn", "Eisenbahn"]
        assert glossary(room).json()["entries"] == [*added["added"], WEATHER]
        assert glossary(room, "PATCH", json=edit).json()["code"] == "ended"
        assert b"brother" not in room.delete().content + room.api.stored_bytes()


def test_only_the_token_reads_or_changes_it(api):
    room, other = api.create(), api.create()
    for method in ("GET", "PUT", "PATCH", "DELETE"):
        for headers in ({}, other.auth):
            assert glossary(room, method, headers=headers).status_code == 401


@pytest.mark.parametrize(
    ("method", "request_", "status", "cause"),
    [
        ("PUT", {"content": b"%PDF-1.7", "params": {"name": "a.pdf"}}, 400, "a.pdf: this is a PDF"),
        ("PUT", {"files": {"file": FILE}}, 415, "not a form"),
        ("PATCH", {"content": b'{"add": '}, 400, "the JSON is damaged"),
        ("PATCH", {"json": {"rename": []}}, 400, "rename"),
        ("PATCH", {"json": {"add": ["weather"]}}, 400, "entry 1"),
        ("PATCH", {"json": {"add": [{"klingonish": "x"}]}}, 400, "klingonish"),
    ],
)
def test_a_bad_change_names_its_cause_and_changes_nothing(api, method, request_, status, cause):
    room = api.create()
    before = glossary(room, "PUT", content=FILE).json()
    reply = glossary(room, method, **request_)
    assert reply.status_code == status
    assert cause in reply.json()["message"]
    assert glossary(room).json() == before


def test_its_size_is_limited(serve):
    reply = glossary(serve(max_glossary_mb=1).create(), "PUT", content=FILE * 20_000)
    assert reply.status_code == 413
    assert "max_glossary_mb" in reply.json()["message"]


_TERM = st.tuples(st.sampled_from("abc"))
_ENTRIES = st.lists(st.fixed_dictionaries({"en": _TERM, "de": _TERM}), max_size=6)


@given(_ENTRIES, _ENTRIES, _ENTRIES)
def test_an_edit_that_is_sent_twice_counts_once(entries, add, remove):
    once = edited(Glossary(tuple(entries)), add, remove)
    assert edited(once, add, remove) == once
    for entry in (*entries, *add, *remove):
        assert (entry in once.entries) == (entry in add or entry not in remove)
