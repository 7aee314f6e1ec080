"""Installing optional tools with pip, here or in a virtual environment of their own."""

import os
import subprocess
import sys
from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from sst.errors import ModelError


def python_in(venv: Path) -> Path:
    return venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def create_venv(venv: Path, *requirements: object) -> None:
    """It gets our release of PyTorch, if we have one: that one is likely in pip's cache."""
    try:
        torch = f"torch=={version('torch').partition('+')[0]}"
    except PackageNotFoundError:
        torch = "torch"
    run_command([sys.executable, "-m", "venv", venv])
    pip_install(python_in(venv), *requirements, torch)


def pip_install(python: str | Path, *arguments: object) -> None:
    run_command([python, "-m", "pip", "install", *arguments])


def run_command(command: list[object], environment: Mapping[str, str] | None = None) -> None:
    """Its output goes to standard error."""
    words = list(map(str, command))
    if subprocess.run(words, stdout=sys.stderr, env=environment, check=False).returncode:
        raise ModelError(f"this failed, as shown above: {' '.join(words)}")
