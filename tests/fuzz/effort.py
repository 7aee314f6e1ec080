"""How long the fuzz tests search: briefly in `make test`, and `SCALE` times that in `make fuzz`."""

import os

import pytest
from hypothesis import HealthCheck, seed, settings

SEED = int(os.environ.get("SST_FUZZ_SEED", 0))
SCALE = int(os.environ.get("SST_FUZZ_SCALE", 1))

only_in_make_fuzz = pytest.mark.skipif(SCALE == 1, reason="slow: `make fuzz` runs it")


def fuzzed(examples):
    """Goes above `@given`."""
    effort = settings(
        max_examples=examples * SCALE,
        derandomize=False,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: pytest.mark.fuzz(seed(SEED)(effort(test)))
