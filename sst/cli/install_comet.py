"""`sst install-comet`: create the environment that `--comet` runs in."""

import sys
from argparse import ArgumentParser, Namespace

from sst.evaluation.comet import environment


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"It goes in {environment.folder()}; set {environment.VARIABLE} to move it."


def run(args: Namespace) -> int:
    environment.install()
    print(f"sst: COMET is installed in {environment.folder()}", file=sys.stderr)
    return 0
