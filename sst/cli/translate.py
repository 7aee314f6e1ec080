"""`sst translate`: speech from a file, a URL, a pipe or the microphone."""

from argparse import ArgumentParser, Namespace

from sst.cli.options import (
    add_format_option,
    add_language_options,
    add_settings_options,
    add_speaker_options,
    languages_from,
    settings_from,
)


def add_arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "input", nargs="?", metavar="INPUT", help="a media file, a stream URL, or - for stdin"
    )
    source.add_argument("--mic", action="store_true", help="listen to the default microphone")
    add_language_options(parser, target_required=False)
    add_format_option(parser, "rttm")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the results here")
    parser.add_argument("--realtime", action="store_true", help="feed at the speed of speech")
    parser.add_argument(
        "--tentative", action="store_true", help="also show a guess at the uncommitted words"
    )
    add_speaker_options(parser, "label each line with its speaker")
    add_settings_options(parser)


def run(args: Namespace) -> int:
    from contextlib import closing

    from sst.cli.audio_input import AudioInput
    from sst.cli.interrupt import Interrupt
    from sst.cli.output import check_output, open_output
    from sst.cli.speech_run import open_view, translate

    source, targets = languages_from(args)
    if args.format == "rttm":
        args.speakers = True
    settings = settings_from(args)
    check_output(args.output, [args.input, args.config])
    with closing(AudioInput(args.input, args.realtime)) as audio:
        from sst.cascade import Pipeline

        pipeline = Pipeline(source=source, targets=targets, settings=settings)
        session = pipeline.session(tentative=args.tentative)
        with (
            open_output(args.output) as out,
            open_view(out, args.format, source, targets, audio) as view,
            Interrupt() as interrupt,
        ):
            translate(session, audio.pieces(interrupt.requested), view)
    # A microphone has no end, so stopping it leaves nothing undone.
    return 0 if interrupt.signal is None or args.mic else 128 + interrupt.signal
