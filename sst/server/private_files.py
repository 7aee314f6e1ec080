"""Secrets in the data folder, which only the server's user may read."""

from pathlib import Path
from tempfile import NamedTemporaryFile

from sst.errors import ConfigError
from sst.server.access import new_secret
from sst.textfile import read_lines


def write_private(path: Path, content: bytes) -> None:
    """The file is never seen half written."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent, delete=False) as file:  # made with mode 600
            file.write(content)
        Path(file.name).replace(path)
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from None


def kept_api_key(folder: Path) -> str:
    path = folder / "api-key"
    if not path.exists():
        write_private(path, f"{new_secret()}\n".encode())
    words = " ".join(read_lines(path)).split()
    if len(words) != 1 or not words[0].isascii():
        raise ConfigError(f"{path} must hold one word in ASCII: delete it to get a new key")
    return words[0]
