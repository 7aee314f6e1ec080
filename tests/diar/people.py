"""Synthetic people, and the models that tell them apart."""

from pathlib import Path

import pytest

ADA, BEN, CLEO = "en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high"
INTRODUCTION = (
    "Hello, this is a short recording of my voice, so that you can recognise me later on."
)


def models_folder():
    folder = Path(__file__).parents[2] / ".cache" / "speaker-models"
    if not folder.is_dir():
        pytest.skip("run `make test-speaker-models`")
    return str(folder)
