"""Creating and finding COMET's virtual environment."""

import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from sst.errors import ConfigError, ModelError

VARIABLE = "SST_COMET_ENV"
# It imports pkg_resources, which setuptools has since dropped.
REQUIREMENTS = ("unbabel-comet==2.2.7", "setuptools<81")
_READY = ".ready"


def folder() -> Path:
    return Path(os.environ.get(VARIABLE) or user_cache_path("sst") / "comet")


def python() -> Path:
    if not (folder() / _READY).exists():
        raise ConfigError(f"COMET is not installed in {folder()}: run `sst install-comet` once")
    return _interpreter()


def install() -> None:
    # Our own release of torch is the one most likely to be in pip's cache already.
    torch = f"torch=={version('torch').partition('+')[0]}"
    steps = (
        [sys.executable, "-m", "venv", str(folder())],
        [str(_interpreter()), "-m", "pip", "install", *REQUIREMENTS, torch],
    )
    for step in steps:
        if subprocess.run(step, stdout=sys.stderr, check=False).returncode:
            raise ModelError(
                f"cannot install COMET in {folder()}: {step[2]} failed, as shown above"
            )
    (folder() / _READY).touch()


def _interpreter() -> Path:
    return folder() / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
