"""Subtitles as two independent parsers read them."""

import html
from itertools import pairwise
from typing import NamedTuple

import pytest
import srt
import webvtt
from hypothesis import given

from sst.captions.subtitles import as_srt, as_vtt
from sst.errors import ConfigError
from sst.events import LineEnd, Name, Source, Tentative
from tests.captions.talks import MARKUP, damaged_talk, ink, said, start, talks
from tests.fuzz.effort import fuzzed

NARROW = str.maketrans("＜＞｛｝＼", "<>{}\\")
LONG = (
    "The committee met on Tuesday to discuss the budget, and it decided to wait "
    "because the figures for the last quarter had not arrived from the regional offices."
)


class Shown(NamedTuple):
    start_s: float
    end_s: float
    rows: list[str]


def read_srt(events, lang=None, **options):
    cues = list(srt.parse("".join(as_srt(events, lang, **options))))
    assert [cue.index for cue in cues] == list(range(1, len(cues) + 1))
    assert not any(set(cue.content) & set("<>{}") for cue in cues)
    return [
        Shown(
            c.start.total_seconds(), c.end.total_seconds(), c.content.translate(NARROW).split("\n")
        )
        for c in cues
    ]


def read_vtt(events, lang=None, **options):
    def seconds(stamp):
        return srt.srt_timestamp_to_timedelta(stamp).total_seconds()

    return [
        Shown(seconds(cue.start), seconds(cue.end), html.unescape(cue.text).split("\n"))
        for cue in webvtt.from_string("".join(as_vtt(events, lang, **options)))
    ]


def text_of(cues):
    return " ".join(row for cue in cues for row in cue.rows)


@pytest.fixture(params=[read_srt, read_vtt], scope="module")
def read(request):
    return request.param


@fuzzed(50)
@given(talk=talks())
def test_any_talk_keeps_to_the_limits_and_loses_nothing(read, talk):
    events, lang, expected = talk
    cues = read(events, lang)
    assert ink(text_of(cues)) == ink("".join(expected))
    for cue in cues:
        assert 0 < cue.end_s - cue.start_s <= 7
        assert 1 <= len(cue.rows) <= 2
        assert all(0 < len(row) <= (16 if lang == "zh" else 42) for row in cue.rows)
    assert all(one.end_s <= other.start_s for one, other in pairwise(cues))
    if lang != "zh" and all(len(word) <= 42 for text in expected for word in text.split()):
        assert text_of(cues).split() == " ".join(expected).replace("\x00", "").split()


@pytest.mark.parametrize("word_s", [0.25, 0.4, 1.5])
def test_each_word_is_on_screen_while_it_is_spoken(read, word_s):
    cues = read([start("en", []), *said(1, LONG, at=3700, word_s=word_s)])
    showing = [cue for cue in cues for row in cue.rows for _ in row.split()]
    assert len(showing) == len(LONG.split())
    for index, cue in enumerate(showing):
        assert cue.start_s <= 3700 + (index + 0.5) * word_s <= cue.end_s


def test_a_translation_is_timed_to_the_speech_and_leaves_a_silence_empty(read):
    one, two = read(
        [
            start(),
            *said(1, "Good morning to you.", at=2, de="Guten Morgen."),
            *said(2, "Thank you all.", at=60, de="Vielen Dank."),
        ]
    )
    assert (one.start_s, one.end_s) == pytest.approx((2, 4.1))
    assert (two.start_s, two.end_s) == pytest.approx((60, 61.7))


def test_the_first_target_is_the_default(read):
    events = [start("en", ["fr", "de"]), *said(1, "Thanks.", de="Danke.", fr="Merci.")]
    texts = [text_of(read(events, lang)) for lang in (None, "de", "en")]
    assert texts == ["Merci.", "Danke.", "Thanks."]


def test_a_two_way_session_is_all_in_one_language(read):
    events = [
        start(None, ["en", "de"]),
        *said(1, "Hello.", de="Hallo."),
        *said(2, "Guten Tag.", at=2, lang="de", en="Good day."),
    ]
    assert text_of(read(events)) == "Hello. Good day."
    assert text_of(read(events, "de")) == "Hallo. Guten Tag."


def test_an_open_line_gives_its_committed_words_only(read):
    events = [start(), *said(1, "We will", ended=False), Tentative(line=1, lang="en", text=" go")]
    assert text_of(read(events, "en")) == "We will"
    assert read(events) == []


def test_rows_break_at_punctuation_or_before_a_phrase(read):
    rows = [row for cue in read([start("en", []), *said(1, LONG, word_s=0.3)]) for row in cue.rows]
    assert len(rows) >= 4
    for row, following in pairwise(rows):
        leads = following.split()[0] in ("to", "and", "because", "for", "from", "on", "had")
        assert row.endswith(",") or leads, rows


def test_chinese_rows_keep_figures_whole_and_never_begin_with_punctuation(read):
    text = "委员会今天讨论了明年的预算，因为收入增长了12.5%，"
    text += "所以我们决定在2026年增加对教育和医疗的投入。"
    cues = read([start("zh", []), *said(1, text, lang="zh", word_s=0.2)])
    rows = [row for cue in cues for row in cue.rows]
    assert "".join(rows) == text
    assert not any(row[0] in "，。%" for row in rows)
    assert all(any(word in row for row in rows) for word in ("12.5%", "2026", "委员会", "预算"))


@pytest.mark.parametrize("markup", MARKUP)
def test_markup_stays_text_in_names_and_words(markup):
    events = [start("en", []), *said(1, f"a {markup} b", slot="S"), Name(speaker="S", name=markup)]
    assert text_of(read_srt(events)) == f"{markup}: a {markup} b"
    assert text_of(read_vtt(events)) == f"a {markup} b"
    assert html.unescape(webvtt.from_string("".join(as_vtt(events)))[0].voice) == markup
    assert ["".join(render(events)).count("-->") for render in (as_srt, as_vtt)] == [1, 1]


def test_a_long_name_takes_its_room_in_the_rows():
    name = "Her Excellency the Permanent Representative to the Council"
    cues = read_srt([start("en", []), *said(1, LONG, slot="S"), Name(speaker="S", name=name)])
    assert text_of(cues) == f"{name}: {LONG}"
    assert all(len(cue.rows) <= 2 and max(map(len, cue.rows)) <= 42 for cue in cues)


def test_lines_without_times_follow_each_other(read):
    events = [start("en", [])]
    for line in (1, 2):
        events += [Source(line=line, lang="en", text=LONG), LineEnd(line=line, reason="end")]
    cues = read(events)
    assert text_of(cues) == f"{LONG} {LONG}"
    assert all(one.start_s < one.end_s <= other.start_s for one, other in pairwise(cues))


def test_what_is_missing_is_noted_at_its_time(read):
    assert [(cue.start_s, *cue.rows) for cue in read(damaged_talk())] == [
        (0, "Wir werden [cut short]"),
        (7, "[audio lost]"),
        (10, "[not translated]"),
        (18, "[unclear]"),
    ]


def speeds(cues):
    return [len(" ".join(cue.rows)) / (cue.end_s - cue.start_s) for cue in cues]


def test_a_long_translation_uses_the_silence_around_it(read):
    events = [
        start(),
        *said(1, "word " * 17 + "end.", at=5, de=LONG),
        *said(2, "Thanks.", at=30, de="Ich danke Ihnen allen sehr herzlich dafür."),
        *said(3, "Yes.", at=31.9, de="Ja."),
    ]
    cues = read(events)
    assert max(speeds(cues)) < 20
    assert (cues[0].start_s >= 4.5, cues[-2].start_s) == (True, pytest.approx(30, abs=0.5))


def test_a_quick_line_starts_early_only_into_silence(read):
    quick = "This sentence is spoken very quickly"
    for at, earliest_s in ((5, 4.5), (2, 2)):
        events = [start("en", []), *said(1, "One two three four five")]
        events += [*said(2, quick, at=at, word_s=0.2), *said(3, "Next.", at=at + 1.2)]
        assert read(events)[1].start_s == pytest.approx(earliest_s)


@pytest.mark.parametrize("width", [10, 32, 60])
def test_the_length_of_a_row_can_be_set(read, width):
    cues = read([start("en", []), *said(1, LONG, word_s=0.3)], width=width)
    assert text_of(cues) == LONG
    assert width * 0.7 < max(len(row) for cue in cues for row in cue.rows) <= width


def test_an_offset_moves_every_time_but_never_below_zero(read):
    events = [start("en", []), *said(1, "One.", at=1), *said(2, "Two.", at=10)]
    assert [cue.start_s for cue in read(events, offset_s=3600)] == [3601, 3610]
    assert read(events, offset_s=-10.2) == [(0, pytest.approx(0.7), ["Two."])]


@pytest.mark.parametrize("options", [{"width": 0}, {"offset_s": float("nan")}, {"offset_s": 1e9}])
def test_a_senseless_setting_is_refused(read, options):
    with pytest.raises(ConfigError, match="subtitle"):
        read([start()], **options)
