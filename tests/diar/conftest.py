"""A short conversation between synthetic voices, and the settings that label it."""

import numpy as np
import pytest

import sst
from tests.diar.people import ADA, BEN, models_folder


@pytest.fixture(scope="package")
def conversation(speak):
    """The samples, and who says the one word that marks each turn. No pause parts the turns."""
    turns = [
        (ADA, "Good morning everyone, today we want to talk about the budget for the new school"),
        (BEN, "I have looked at the numbers, and I think that we should wait until the summer."),
        (ADA, "That is too late for the children, so please think about it again."),
    ]
    parts = [np.trim_zeros(speak(text, voice, 0.0)) for voice, text in turns]
    return np.concatenate(parts), {"budget": ADA, "numbers": BEN, "children": ADA}


@pytest.fixture(scope="package")
def labelling(engines):
    def make(targets=(), **speakers):
        chosen = {"enabled": True, "models": models_folder(), **speakers}
        settings = sst.load_settings(None, {"speakers": chosen})
        return sst.Pipeline("en", targets, settings=settings, engines=engines)

    return make


@pytest.fixture(scope="package")
def models(engines):
    return engines.speakers(
        sst.load_settings(None, {"speakers.models": models_folder()}).speakers
    ).models
