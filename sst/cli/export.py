"""`sst export`: subtitles, text or a document from a saved log, without any model."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sst.cli.output import check_output, mark_result, open_output, write_whole


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("events", metavar="EVENTS", help="JSON Lines, or a saved SSE stream")
    add("--format", required=True, choices=("srt", "vtt", "txt", "docx", "rttm"))
    add("--lang", metavar="LANG", help="only this language (subtitles default to the first target)")
    add("-o", "--output", metavar="FILE", help="write the result here")


def run(args: Namespace) -> int:
    from sst.captions.talk import SessionText
    from sst.cli.writers import check_export, render
    from sst.evaluation.log import read_events

    check_output(args.output, [args.events])
    events = read_events(args.events)
    lang = check_export(args.format, args.lang, SessionText.of(events).languages, args.output)
    content = render(events, args.format, lang, Path(args.events).stem)
    with open_output(args.output) as out:
        mark_result(out)
        write_whole(out, content)
    return 0
