"""Driving one session from audio to a view of its events."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple, TextIO

from sst.audio import SAMPLE_RATE, Samples
from sst.cli import progress
from sst.cli.audio_input import AudioInput
from sst.cli.live import LiveDisplay, can_redraw
from sst.cli.writers import ExportWriter, JsonLinesWriter, RttmWriter, TranscriptWriter, Writer
from sst.errors import InputError, ModelError, SstError
from sst.events import Event, SessionEnd

if TYPE_CHECKING:
    from sst.cascade import Session

LISTENING = "listening; Ctrl-C stops"


class View(NamedTuple):
    write: Callable[[Event], None]
    advance: Callable[[float], None]  # takes the seconds of audio consumed


@contextmanager
def open_view(
    out: TextIO,
    form: str,
    source: str | None,
    targets: Sequence[str],
    audio: AudioInput,
    lang: str | None = None,
) -> Iterator[View]:
    if form == "text" and can_redraw(out):
        hint = f"  {LISTENING}" if audio.is_microphone else ""
        with LiveDisplay(out, source, targets) as display:
            yield View(
                display.write,
                lambda s: display.show_status(progress.position(s, audio.duration_s) + hint),
            )
        return
    if audio.is_microphone:
        print(f"sst: {LISTENING}", file=sys.stderr)
    writers: dict[str, Writer] = {
        "text": TranscriptWriter(out, source, targets),
        "jsonl": JsonLinesWriter(out),
        "rttm": RttmWriter(out, audio.title),
    }
    writer = writers.get(form) or ExportWriter(out, form, lang, title=audio.title)
    with progress.through_audio(audio.duration_s, out) as advance:
        yield View(writer.write, advance)


def translate(
    session: "Session",
    audio: Iterable[Samples],
    view: View,
    overdue_s: Callable[[], float] = lambda: 0.0,
) -> None:
    """If the audio breaks off, its last words are still delivered before the error is raised."""
    consumed = 0
    try:
        for piece in audio:
            _show(session.stream(piece, overdue_s()), view)
            consumed += len(piece)
            view.advance(consumed / SAMPLE_RATE)
    except SstError as error:
        if isinstance(error, InputError):
            _show(session.finish("ended", str(error)), view)
        else:
            _show(session.finish("error", str(error)), view)
        raise
    *_, end = last = session.finish()
    _show(last, view)
    if isinstance(end, SessionEnd) and end.reason == "error":
        raise ModelError(end.message)


def _show(events: Iterable[Event], view: View) -> None:
    for event in events:
        view.write(event)
