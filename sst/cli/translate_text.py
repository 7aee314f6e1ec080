"""`sst translate-text`: one sentence a line, fed to the translator a word at a time."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

from sst.cli.options import (
    add_format_option,
    add_language_options,
    add_settings_options,
    languages_from,
    settings_from,
)
from sst.errors import InputError
from sst.textfile import read_lines, stream_lines


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="UTF-8 text, a sentence a line; - for stdin")
    add_language_options(parser, target_required=True)
    add_format_option(parser)
    add_settings_options(parser)


def run(args: Namespace) -> int:
    from sst.cli.live import LiveDisplay, can_redraw
    from sst.cli.output import open_output
    from sst.cli.writers import AlignedWriter, JsonLinesWriter

    source, targets = languages_from(args)
    settings = settings_from(args)
    lines = _Counted(_lines_of(args.file))

    from sst.cascade import TextTranslator

    events = TextTranslator(source, targets, settings=settings).run(lines)
    is_typed = args.file == "-" and sys.stdin.isatty()  # redrawing would erase the typing
    with open_output(None) as out:
        if args.format == "jsonl":
            writer = JsonLinesWriter(out)
            for event in events:
                writer.write(event)
        elif can_redraw(out) and not is_typed:
            with LiveDisplay(out, source, targets) as display:
                for event in events:
                    display.write(event)
        else:
            rows = AlignedWriter(out, targets)
            for event in events:
                rows.write(event)
            rows.pad_to(lines.count)
    return 0


def _lines_of(file: str) -> Iterable[str]:
    if file == "-":
        return stream_lines(sys.stdin.buffer, "standard input")
    lines = read_lines(file)
    if not any(line.strip() for line in lines):
        raise InputError(f"{file} is empty")
    return lines


class _Counted:
    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = lines
        self.count = 0

    def __iter__(self) -> Iterator[str]:
        for line in self._lines:
            self.count += 1
            yield line
