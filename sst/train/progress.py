"""Progress of a long job on standard error: a bar in a terminal, a line a minute in a log."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], title: str) -> "tqdm[Item]":
    return tqdm(items, title, mininterval=0.5 if sys.stderr.isatty() else 60, maxinterval=600)
