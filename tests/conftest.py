"""Fixtures for every test: real speech, and the real models loaded once."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import sst
from sst.audio import synthesis
from sst.audio.decode import load

SPEECH_CACHE = Path(__file__).parents[1] / ".cache" / "speech"

# So slow a machine gets whisper-base from `auto`, here and in every process that a test starts.
os.environ["SST_CORE_SPEED"] = "60"

settings.register_profile("repeatable", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("repeatable")


def pytest_addoption(parser):
    parser.addoption("--behaviour", type=int, help="run the tests of one in docs/testing.md")


def pytest_collection_modifyitems(config, items):
    if number := config.getoption("behaviour"):
        items[:] = [x for x in items if any(number in m.args for m in x.iter_markers("behaviour"))]


@pytest.fixture(scope="session")
def speak():
    """`speak(text, voice=..., pause_s=...)` gives 16 kHz samples, kept on disk between runs."""
    recipe = Path(synthesis.__file__).read_text("utf-8")

    def cached(text, voice=synthesis.DEFAULT_VOICE, pause_s=0.3):
        key = hashlib.sha256(repr((recipe, text, voice, pause_s)).encode()).hexdigest()
        path = SPEECH_CACHE / f"{key[:24]}.npy"
        if not path.exists():
            SPEECH_CACHE.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{os.getpid()}.npy")
            np.save(partial, synthesis.speak(text, voice, pause_s))
            partial.replace(path)
        return np.load(path)

    return cached


@pytest.fixture(scope="session")
def write_wav():
    """`write_wav(path, samples)` writes 16-bit mono at 16 kHz, and returns the path."""

    def write(path, samples):
        synthesis.write_wav(path, samples)
        return path

    return write


@pytest.fixture(scope="session")
def engines():
    from sst.cascade import Engines

    return Engines(sst.load_settings())


@pytest.fixture(scope="session")
def pipeline(engines):
    """English to German."""
    return sst.Pipeline(source="en", targets=["de"], engines=engines)


@pytest.fixture(scope="session")
def espeak(tmp_path_factory):
    """`espeak(text, voice)` speaks other languages, since the Piper voices here are English."""
    if not shutil.which("espeak-ng"):
        pytest.skip("speech in other languages needs espeak-ng")

    def say(text, voice):
        path = tmp_path_factory.mktemp("espeak") / "said.wav"
        subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", path, text], check=True)
        return load(str(path))

    return say


@pytest.fixture(scope="session")
def german(espeak):
    return espeak("Ich möchte noch etwas dazu sagen.", "de")
