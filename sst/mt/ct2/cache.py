"""Converted models, made at first use and kept in the user's cache folder."""

import hashlib
import logging
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from platformdirs import user_cache_path

from sst.errors import ModelError
from sst.models.hub import stamp, weight_files

_FORMAT = 1
_UNFINISHED = ".partial"

_log = logging.getLogger(__name__)


def converted(model: str, folder: Path) -> Path:
    """The int8 copy of the checkpoint in `folder`. It appears whole or not at all."""
    cache = user_cache_path("sst", appauthor=False) / "converted"
    path = cache / f"{Path(model).name}-{_digest(folder)}"
    if path.is_dir():
        return path
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "lock"):  # one for all models, since each takes gigabytes of memory
            if not path.is_dir():  # another process may have held the lock to make it
                for abandoned in cache.glob(f"*{_UNFINISHED}"):
                    shutil.rmtree(abandoned, ignore_errors=True)
                with TemporaryDirectory(_UNFINISHED, dir=cache) as scratch:
                    _convert(model, folder, Path(scratch, "model"))
                    Path(scratch, "model").rename(path)
    except OSError as error:
        raise ModelError(f"cannot keep the converted model in {cache}: {error}") from None
    return path


def _convert(model: str, folder: Path, out: Path) -> None:
    _log.warning("Converting %s for CTranslate2. This is done only once.", model)
    command = [sys.executable, "-P", str(Path(__file__).with_name("converter.py")), folder, out]
    done = subprocess.run(
        [*map(str, command)], stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode < 0:
        raise ModelError(f"the conversion of {model} was killed, perhaps for lack of memory")
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ModelError(f"cannot convert the model {model}: {cause}")


def _digest(folder: Path) -> str:
    """It changes with the checkpoint and with the converter."""
    files = [*weight_files(folder), folder / "config.json", *folder.glob("vocab.json")]
    stamps = list(map(stamp, files))
    return hashlib.sha256(repr((_FORMAT, version("ctranslate2"), stamps)).encode()).hexdigest()[:16]
