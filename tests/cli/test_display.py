"""Events as a person sees them, on a screen or in a file. No model is needed."""

import io

import pytest

from sst.cli.display import LiveDisplay, audio_progress
from sst.cli.writers import AlignedWriter, TranscriptWriter
from sst.events import LineEnd, SessionWarning, Source, Target, Tentative

INTERLEAVED = [
    Tentative(line=1, lang="en", text="Could"),
    Source(line=1, lang="en", text="Good"),
    Target(line=1, lang="de", text="Guten"),
    Source(line=1, lang="en", text=" [red]morning."),
    Source(line=3, lang="en", text="Thanks."),
    Target(line=3, lang="de", text="Danke."),
    LineEnd(line=3, reason="end"),
    Target(line=1, lang="de", text=" Morgen."),
    LineEnd(line=1, reason="sentence"),
]


def written(make_writer, events):
    out = io.StringIO()
    writer = make_writer(out)
    for event in events:
        writer.write(event)
    return out.getvalue()


def shown(terminal, events):
    with (
        open(terminal.fd, "w", closefd=False) as out,
        LiveDisplay(out, "en", ["de"]) as display,
    ):
        for event in events:
            display.write(event)
    return list(terminal.frames())


def test_a_transcript_has_whole_lines_in_order():
    assert written(lambda out: TranscriptWriter(out, "en", ["de"]), INTERLEAVED) == (
        "[en] Good [red]morning.\n[de] Guten Morgen.\n\n[en] Thanks.\n[de] Danke.\n\n"
    )
    assert written(lambda out: TranscriptWriter(out, "en", []), INTERLEAVED) == (
        "Good [red]morning.\nThanks.\n"
    )


def test_aligned_rows_keep_the_place_of_a_blank_line():
    rows = written(lambda out: AlignedWriter(out, ["de"]), INTERLEAVED)
    assert rows == "Guten Morgen.\n\nDanke.\n"


@pytest.mark.parametrize(("code", "note"), [("behind", ""), ("gap", "[audio lost]\n")])
def test_a_warnings_message_stays_out_of_the_results(capsys, code, note):
    warning = SessionWarning(code=code, message="2 s were lost")
    assert written(lambda out: TranscriptWriter(out, "en", []), [warning]) == note
    assert capsys.readouterr().err == "sst: warning: 2 s were lost\n"


def test_lines_grow_in_place_on_a_screen(terminal):
    frames = shown(terminal, INTERLEAVED)
    assert ["en  Could", "de"] in frames
    assert ["en  Good", "de  Guten"] in frames
    assert frames[-1] == [
        "en  Good [red]morning.",
        "de  Guten Morgen.",
        "en  Thanks.",
        "de  Danke.",
    ]


def test_an_abort_leaves_the_committed_words_and_no_guess(terminal):
    events = [*INTERLEAVED[:3], Tentative(line=1, lang="en", text=" mourning")]
    assert shown(terminal, events)[-1] == ["en  Good", "de  Guten"]


def test_only_a_long_recording_reports_progress(capsys):
    for total_s in (None, 20, 200):
        with audio_progress(total_s, io.StringIO()) as advance:
            for done_s in range(201):
                advance(done_s)
    rows = capsys.readouterr().err.splitlines()
    assert (len(rows), rows[4]) == (10, "sst: 50%, 1:40 of 3:20")
