"""Teacher labels kept on disk, a batch a file, so that a stopped run repeats no labelling."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from sst.runtime.ops import Array

_FORMAT = 1
Record = dict[str, Array]


def cached(folder: Path, key: object, label: Callable[[], dict[int, Record]]) -> dict[int, Record]:
    """The records of one batch by row. `key` names everything that they depend on."""
    path = folder / f"{hashlib.sha256(repr((_FORMAT, key)).encode()).hexdigest()[:24]}.npz"
    if not path.exists():
        flat = {f"{row}.{n}": x for row, record in label().items() for n, x in record.items()}
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, allow_pickle=False, **flat)
        partial.replace(path)
    records: dict[int, Record] = {}
    with np.load(path) as stored:
        for entry in stored:
            row, name = entry.split(".")
            records.setdefault(int(row), {})[name] = stored[entry]
    return records
