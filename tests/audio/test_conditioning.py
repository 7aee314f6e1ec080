import numpy as np
import pytest

from sst.audio import SAMPLE_RATE
from sst.audio.conditioning import Conditioner
from sst.events import SessionWarning
from tests.audio.media import timecode

LENGTH = 8 * SAMPLE_RATE


@pytest.fixture(scope="module")
def speech(speak):
    return np.resize(speak("The weather is very nice today."), LENGTH)


@pytest.fixture(scope="module")
def other(speak):
    return np.resize(speak("My brother takes the train to work."), LENGTH)


def conditioned(*channels, cuts=(), channel=None):
    """The samples, and each warning's code with the count of samples before it."""
    conditioner, audio = Conditioner(channel), np.stack(channels, axis=1).astype(np.float32)
    items = [item for piece in np.split(audio, cuts) for item in conditioner.feed(piece)]
    pieces, warnings = [], {}
    for item in [*items, *conditioner.finish()]:
        if isinstance(item, SessionWarning):
            assert item.code not in warnings
            warnings[item.code] = sum(map(len, pieces))
        else:
            pieces.append(item)
    return np.concatenate(pieces), warnings


@pytest.mark.parametrize("gain", [1, 0.01, 0])
def test_sound_audio_passes_unchanged(speech, gain):
    samples, warnings = conditioned(speech * gain)
    np.testing.assert_array_equal(samples, speech * gain)
    assert not warnings


@pytest.mark.parametrize("offset", [0.2, -0.01])
def test_an_offset_is_subtracted_from_the_first_sample_on(speech, offset):
    samples, _ = conditioned(0.02 * speech + offset)
    np.testing.assert_allclose(samples, 0.02 * speech, atol=1e-3)


@pytest.mark.parametrize("scale", [2**15, 2**31])
def test_floats_at_the_scale_of_integers_are_scaled_down(speech, scale):
    samples, warnings = conditioned(speech * scale)
    assert np.abs(samples).max() <= 1
    assert np.corrcoef(samples[SAMPLE_RATE:], speech[SAMPLE_RATE:])[0, 1] > 0.99
    assert not warnings


def test_one_spike_does_not_mute_what_follows(speech):
    spiked = speech.copy()
    spiked[100] = 1e9
    np.testing.assert_allclose(
        conditioned(spiked)[0][SAMPLE_RATE:], speech[SAMPLE_RATE:], atol=0.01
    )


@pytest.mark.parametrize("length", [2 * SAMPLE_RATE, 4 * SAMPLE_RATE, LENGTH])
def test_what_cannot_be_mended_is_named(speech, other, length):
    cases = [
        ("clipping", [np.clip(40 * speech, -1, 1)]),
        ("clipping", [0.2 * np.clip(40 * speech, -1, 1)]),
        ("faint", [speech / 2**15]),
        ("channels", [timecode(LENGTH), speech]),
        ("channels", [speech, other]),
    ]
    for code, channels in cases:
        assert list(conditioned(*(each[:length] for each in channels))[1]) == [code]


def test_ordinary_stereo_gets_no_warning(speech, other):
    turn = np.arange(LENGTH) // (2 * SAMPLE_RATE) % 2
    hiss = np.random.default_rng(0).normal(0, 0.01, (2, LENGTH))
    spaced_microphones = speech, 0.6 * np.roll(speech, 80)
    call = speech * turn, other * (1 - turn)
    for channels in (spaced_microphones, call, (speech, hiss[0]), hiss):
        assert not conditioned(*channels)[1]


def test_one_channel_can_be_taken_alone(speech):
    samples, warnings = conditioned(timecode(LENGTH), speech, channel=2)
    np.testing.assert_array_equal(samples, speech)
    assert not warnings


@pytest.mark.parametrize("seed", range(3))
def test_the_cuts_change_nothing(speech, other, seed):
    cuts = np.sort(np.random.default_rng(seed).integers(LENGTH, size=200))
    channels = 100 * speech + 20, 100 * other
    (whole, warnings), (cut, again) = conditioned(*channels), conditioned(*channels, cuts=cuts)
    np.testing.assert_array_equal(whole, cut)
    assert warnings == again != {}
