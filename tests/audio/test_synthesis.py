import numpy as np
import pytest

from sst.audio import SAMPLE_RATE, synthesis
from sst.audio.decode import load
from sst.errors import ConfigError


def test_the_same_text_gives_the_same_speech():
    samples = synthesis.speak("Good morning.")
    assert 0.5 < len(samples) / SAMPLE_RATE < 2
    assert 0.3 < np.abs(samples).max() < 1
    np.testing.assert_array_equal(samples, synthesis.speak("Good morning."))


def test_a_written_wav_reads_back(tmp_path):
    samples = np.sin(np.arange(5000, dtype=np.float32))  # a ramp would be taken for a DC offset
    synthesis.write_wav(tmp_path / "tone.wav", samples)
    np.testing.assert_allclose(load(tmp_path / "tone.wav"), samples, atol=1 / 32768)


def test_an_unknown_voice_lists_the_known_ones():
    with pytest.raises(ConfigError, match=synthesis.DEFAULT_VOICE):
        synthesis.speak("Hello.", "nobody")
