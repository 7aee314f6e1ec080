"""The peers' virtual environment, and Whisper's weights in the forms that they read."""

import os
import subprocess
import sys
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from sst.errors import ModelError

WHISPER = "openai/whisper-base"
_HERE = Path(__file__).parent
_REQUIREMENTS = _HERE / "requirements.txt"


class Peers:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.weights = self.folder / "weights"
        self._installed = self.folder / "installed.txt"
        python = "Scripts/python.exe" if os.name == "nt" else "bin/python"
        self._python = self.folder / "venv" / python

    @property
    def is_installed(self) -> bool:
        """With the requirements as they are now."""
        return self._installed.exists() and self._installed.read_text() == _REQUIREMENTS.read_text()

    def install(self) -> None:
        if self.is_installed:
            return
        # Our own release of torch is the one most likely to be in pip's cache already.
        torch = f"torch=={version('torch').partition('+')[0]}"
        run([sys.executable, "-m", "venv", self.folder / "venv"])
        run([self._python, "-m", "pip", "install", "-r", _REQUIREMENTS, torch])
        run(self.command("convert", WHISPER, self.weights))
        self._installed.write_text(_REQUIREMENTS.read_text())

    def command(self, script: str, *arguments: object) -> list[object]:
        """For one of the scripts in `inside/`."""
        return [self._python, "-P", _HERE / "inside" / f"{script}.py", *arguments]

    def version(self, package: str) -> str:
        code = f"from importlib.metadata import version; print(version({package!r}))"
        return subprocess.check_output([self._python, "-c", code], text=True).strip()


def run(command: list[object], environment: Mapping[str, str] | None = None) -> None:
    words = list(map(str, command))
    if subprocess.run(words, stdout=sys.stderr, env=environment, check=False).returncode:
        raise ModelError(f"this failed, as shown above: {' '.join(words)}")
