"""Options that several commands share."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from sst.errors import ConfigError
from sst.languages import english_name, normalise

if TYPE_CHECKING:
    from sst.config import Settings


def add_language_options(parser: ArgumentParser, target_required: bool) -> None:
    parser.add_argument(
        "--from", dest="source", required=True, metavar="LANG", help="such as en, en-US or English"
    )
    parser.add_argument(
        "--to",
        dest="targets",
        action="append",
        required=target_required,
        metavar="LANG[,LANG]",
        help="what to translate into" + ("" if target_required else "; without it, transcribe"),
    )


def languages_from(args: Namespace) -> tuple[str, list[str]]:
    source = normalise(args.source)
    names = [name for group in args.targets or [] for name in group.split(",")]
    targets = list(dict.fromkeys(map(normalise, names)))
    if source in targets:
        raise ConfigError(f"--from and --to both name {english_name(source)}")
    return source, targets


def add_format_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("text", "jsonl"),
        default="text",
        help="lines to read, or one JSON event a line (default: text)",
    )


def add_settings_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    group.add_argument(
        "--latency",
        type=str.lower,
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
