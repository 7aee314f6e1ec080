"""The formats that references come in."""

from pathlib import Path

from sst.errors import InputError
from sst.evaluation.datasets import corpus, realsi
from sst.evaluation.reference import Reference
from sst.evaluation.validation import JsonFile


def read_reference(path: str | Path) -> Reference:
    """One recording's reference, in the corpus's JSON form or RealSI's."""
    file = JsonFile(Path(path))
    if isinstance(file.value, dict) and "segments" in file.value:
        return corpus.read(file)
    if isinstance(file.value, dict) and "segment" in file.value:
        return realsi.read(file)
    raise InputError(
        f"{path}, line 1: not a reference, which is an object with `segments`, "
        "or with `segment` as in RealSI"
    )
