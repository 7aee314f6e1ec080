"""Scoring any saved log against a reference, and running whole data sets.

from sst.evaluation.datasets import read_reference
from sst.evaluation.scoring import score

scores = score(pipeline.run("talk.flac"), read_reference("talk.json"))
scores["wer"], scores.intervals["wer"]
"""

from collections.abc import Iterator
from contextlib import contextmanager

from sst.errors import ConfigError


@contextmanager
def needing_extra() -> Iterator[None]:
    """Turns a missing library into advice on installing it."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "sst").partition(".")[0] == "sst":
            raise
        raise ConfigError(
            f"evaluation needs the `eval` extra ({error.name} is missing): "
            "run pip install '.[eval]' in the project's folder"
        ) from None
