"""`sst install-comet` and `sst install-diart`: tools whose requirements clash with ours."""

import sys
from argparse import ArgumentParser, Namespace

from sst.evaluation import comet
from sst.evaluation.environments import pip_install


def add_arguments(parser: ArgumentParser) -> None:
    if parser.prog.endswith("comet"):
        parser.epilog = f"It goes in {comet.folder()}; set {comet.VARIABLE} to move it."
    else:
        parser.epilog = "It runs pip, and leaves out diart's requirements that clash with ours."


def run(args: Namespace) -> int:
    if args.command == "install-comet":
        comet.install()
        print(f"sst: COMET is installed in {comet.folder()}", file=sys.stderr)
        return 0
    from sst.diar.diart import NEEDS, PACKAGE

    for packages in (NEEDS, ("--no-deps", PACKAGE)):
        pip_install(sys.executable, "--quiet", "--no-warn-conflicts", *packages)
    print("sst: diart is installed; choose it with --tracker diart", file=sys.stderr)
    return 0
