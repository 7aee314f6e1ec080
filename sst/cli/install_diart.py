"""`sst install-diart`: add the diart tracker to this environment."""

import subprocess
import sys
from argparse import ArgumentParser, Namespace

from sst.errors import ConfigError


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = (
        "It runs pip, and leaves out those of diart's requirements that clash with ours."
    )


def run(args: Namespace) -> int:
    from sst.diar.diart import NEEDS, PACKAGE

    for packages in (NEEDS, ("--no-deps", PACKAGE)):
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-conflicts"]
        if subprocess.run([*command, *packages], stdout=sys.stderr, check=False).returncode:
            raise ConfigError(f"pip could not install {' '.join(packages)}")
    print("sst: diart is installed; choose it with --tracker diart", file=sys.stderr)
    return 0
