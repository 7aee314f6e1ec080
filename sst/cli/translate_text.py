"""`sst translate-text`: one sentence a line, fed to the translator a word at a time."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

from sst.cli.options import (
    add_format_option,
    add_glossary_option,
    add_language_options,
    add_settings_options,
    glossary_from,
    languages_from,
    settings_from,
)
from sst.errors import InputError
from sst.textfile import read_lines, stream_lines


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="UTF-8 text, a sentence a line; - for stdin")
    add_language_options(parser, target_required=True)
    add_format_option(parser)
    add_glossary_option(parser)
    add_settings_options(parser)


def run(args: Namespace) -> int:
    from sst.cli.display import LiveDisplay, can_redraw, text_progress
    from sst.cli.output import open_output
    from sst.cli.writers import AlignedWriter, JsonLinesWriter

    source, targets = languages_from(args)
    settings = settings_from(args)
    lines, glossary = _Lines(args.file), glossary_from(args, [source, *targets])

    from sst.cascade import TextTranslator

    events = TextTranslator(source, targets, glossary=glossary, settings=settings).run(lines)
    is_typed = args.file == "-" and sys.stdin.isatty()  # redrawing would erase the typing
    with open_output(None) as out:
        if args.format == "text" and can_redraw(out) and not is_typed:
            with LiveDisplay(out, source, targets) as display:
                for event in events:
                    display.write(event)
                    display.show_status(
                        f"line {lines.read} of {lines.total}" if lines.total else ""
                    )
            return 0
        writer = JsonLinesWriter(out) if args.format == "jsonl" else AlignedWriter(out, targets)
        with text_progress(lines.total, out) as advance:
            for event in events:
                writer.write(event)
                advance(lines.read)
        if isinstance(writer, AlignedWriter):
            writer.pad_to(lines.read)
    return 0


class _Lines:
    """A file is checked whole before any model is loaded; a pipe is read as it arrives."""

    def __init__(self, file: str) -> None:
        self.read = 0
        self.total: int | None = None
        self._lines: Iterable[str]
        if file == "-":
            self._lines = stream_lines(sys.stdin.buffer, "standard input")
            return
        self._lines = read_lines(file)
        self.total = len(self._lines)
        if not any(line.strip() for line in self._lines):
            raise InputError(f"{file} is empty")

    def __iter__(self) -> Iterator[str]:
        for line in self._lines:
            self.read += 1
            yield line
