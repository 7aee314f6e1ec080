"""A session's subtitles and document as downloads."""

import io

import docx
import pytest
import srt
import webvtt


def text_in(room, lang):
    return room.transcript(format="txt", lang=lang).text.strip()


@pytest.mark.parametrize(("asked", "lang"), [("", "de"), ("English", "en")])
def test_subtitles_are_in_the_first_target_unless_another_is_chosen(weather_room, asked, lang):
    words = text_in(weather_room, lang).split()
    as_srt, as_vtt = (weather_room.transcript(format=form, lang=asked) for form in ("srt", "vtt"))
    cues = list(srt.parse(as_srt.text))
    assert " ".join(cue.content for cue in cues).split() == words
    assert " ".join(cue.text for cue in webvtt.from_string(as_vtt.text)).split() == words
    assert as_vtt.headers["content-type"] == "text/vtt; charset=utf-8"
    spoken = weather_room.events("source")
    assert cues[0].start.total_seconds() == pytest.approx(spoken[0]["start_s"], abs=0.001)
    assert 0 <= cues[-1].end.total_seconds() - spoken[-1]["end_s"] <= 1


def test_the_document_has_both_languages(weather_room):
    table = docx.Document(io.BytesIO(weather_room.transcript(format="docx").content)).tables[0]
    cells = [cell.text for cell in table.rows[1].cells]
    assert cells == ["00:00:00", text_in(weather_room, "en"), text_in(weather_room, "de")]


def test_a_session_without_words_gives_empty_files_under_a_safe_name(api):
    room = api.create(title='../Rat "Zürich"; 3')
    assert room.transcript(format="srt").text == ""
    reply = room.transcript(format="vtt", lang="de", download=1)
    assert reply.text == "WEBVTT\n\n"
    disposition = reply.headers["content-disposition"]
    assert disposition.startswith("attachment; filename*=UTF-8''Rat-Z%C3%BCrich-3-")
    assert disposition.endswith(".de.vtt")
