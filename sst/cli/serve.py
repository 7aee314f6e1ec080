"""`sst serve`: the HTTP server and its web page."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sst.cli.options import add_settings_options, add_speaker_options, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on; any but loopback needs SST_API_KEY (default: %(default)s)",
    )
    parser.add_argument(
        "--port", type=int, default=8000, help="0 picks a free one (default: %(default)s)"
    )
    parser.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="where sessions and their text are stored, unless server.store_url is set"
        " (default: your user data folder)",
    )
    add_speaker_options(parser, "label speakers, unless a session asks not to")
    add_settings_options(parser)


def run(args: Namespace) -> int:
    from platformdirs import user_data_path

    settings = settings_from(args)
    data = args.data or user_data_path("sst", appauthor=False)
    api_key = os.environ.get("SST_API_KEY", "").strip() or None

    from sst.server.run import serve

    serve(settings, args.host, args.port, data, api_key)
    return 0
