"""The peers' virtual environment, and Whisper's weights in the forms that they read."""

import subprocess
import sys
from pathlib import Path

from sst.errors import ModelError

WHISPER = "openai/whisper-base"
_HERE = Path(__file__).parent
_CONSTRAINTS = _HERE.parents[1] / "constraints.txt"


class Peers:
    """Installed on first use, and again when the requirements change."""

    def __init__(self, work: Path) -> None:
        self._folder = work.resolve() / "peers"
        self._python = self._folder / "venv" / "bin" / "python"
        self.weights = self._folder / "weights"
        requirements, installed = _HERE / "requirements.txt", self._folder / "installed.txt"
        if not installed.exists() or installed.read_text() != requirements.read_text():
            run([sys.executable, "-m", "venv", self._folder / "venv"])
            run([self._python, "-m", "pip", "install", "-c", _CONSTRAINTS, "-r", requirements])
            run(self.command("convert", WHISPER, self.weights))
            installed.write_text(requirements.read_text())

    def command(self, script: str, *arguments: object) -> list[object]:
        """For one of the scripts in `inside/`."""
        return [self._python, "-P", _HERE / "inside" / f"{script}.py", *arguments]

    def version(self, package: str) -> str:
        code = f"from importlib.metadata import version; print(version({package!r}))"
        return subprocess.check_output([self._python, "-c", code], text=True).strip()


def run(command: list[object]) -> None:
    words = list(map(str, command))
    if subprocess.run(words, stdout=sys.stderr, check=False).returncode:
        raise ModelError(f"this failed, as shown above: {' '.join(words)}")
