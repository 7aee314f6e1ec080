import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sst.audio import SAMPLE_RATE
from sst.audio.resample import PcmDecoder
from sst.errors import InputError

RATES = [8000, 11025, 16000, 22050, 44100, 48000]


def decoded(rate, pieces):
    decoder = PcmDecoder(rate)
    return np.concatenate([*map(decoder.feed, pieces), decoder.flush()])


@given(st.sampled_from(RATES), st.integers(0, 6000), st.lists(st.integers(0, 6000), max_size=12))
def test_samples_do_not_depend_on_how_the_bytes_were_cut(rate, size, cuts):
    data = np.random.default_rng(size).bytes(size)
    pieces = [data[start:end] for start, end in itertools.pairwise([0, *sorted(cuts), None])]
    np.testing.assert_array_equal(decoded(rate, pieces), decoded(rate, [data]))


@pytest.mark.behaviour(11)
@pytest.mark.parametrize("rate", RATES)
def test_a_tone_keeps_its_pitch_level_and_timing(rate):
    def tone(rate):
        return 0.5 * np.sin(2 * np.pi * 300 * np.arange(rate) / rate)

    samples = decoded(rate, [(tone(rate) * 32768).astype("<i2").tobytes()])
    assert samples.dtype == np.float32
    assert len(samples) == SAMPLE_RATE
    np.testing.assert_allclose(samples[100:-100], tone(SAMPLE_RATE)[100:-100], atol=2e-3)


def test_a_flushed_decoder_starts_afresh():
    data = np.random.default_rng(0).bytes(4001)
    decoder = PcmDecoder(44100)
    first, second = (np.concatenate([decoder.feed(data), decoder.flush()]) for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.behaviour(11)
@pytest.mark.parametrize("rate", [-16000, 0, 16, 10**9])
def test_an_impossible_rate_is_refused(rate):
    with pytest.raises(InputError, match=f"{rate} Hz"):
        PcmDecoder(rate)
