"""Options that several commands share."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sst.config import Settings


def add_settings_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    group.add_argument(
        "--latency",
        choices=("low", "balanced", "high", "offline"),
        help="how long to wait for more context (default: balanced)",
    )
    group.add_argument("--threads", type=int, metavar="N", help="threads for one model call")
    group.add_argument("--config", metavar="FILE", help="a TOML file of settings")
    group.add_argument(
        "--set",
        action="append",
        default=[],
        dest="overrides",
        metavar="KEY=VALUE",
        help="one setting, such as mt.tau=0.5; may be repeated",
    )


def settings_from(args: Namespace) -> "Settings":
    """The file's settings, overridden by the flags, and those by `--set`."""
    from sst.config import load_settings

    flags = {"latency": args.latency, "threads": args.threads}
    given = [f"{key}={value}" for key, value in flags.items() if value is not None]
    return load_settings(args.config, [*given, *args.overrides])
